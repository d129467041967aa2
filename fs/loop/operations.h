/* libfuse's callbacks. Each turns its arguments into a request, and leaves the work to the node's kind or to
 * the handle. Every function here adds its callbacks to the table. */
#pragma once

#include "fs/request/request.h"

void name_operations(struct fuse_lowlevel_ops *ops);
void file_operations(struct fuse_lowlevel_ops *ops);
void xattr_operations(struct fuse_lowlevel_ops *ops);

/* Opens the request's inode with the request's flags, and leaves the handle in `request->opened`. */
MUST_CHECK int file_open(struct request *request);

/* Releases the files that were closed just before the mount ended. What is still open counts as unfinished.
 */
void files_close_all(struct fs *fs);

/* Makes `request->child` the node for a name that is about to be made. EINVAL if nothing can have it. */
MUST_CHECK int request_new_child(struct request *request);

/* Replies with the bytes in request_out. */
void reply_bytes(struct request *request);
void reply_entry(struct request *request);
