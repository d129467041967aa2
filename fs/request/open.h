/* Opening and closing handles. */
#pragma once

#include <fcntl.h>

#include "fs/request/request.h"

/* Returns a zeroed implementation of `size` bytes, or NULL with the failure described. */
void *handle_new(struct request *request, const struct handle_ops *ops, size_t size);

/* Makes the handle the request's result. If `rc` is a failure, frees it instead. Returns `rc`. */
int handle_open(struct request *request, struct handle *handle, int rc);

/* Ends one open of the handle, and frees it after the last. */
void handle_close(struct fs *fs, struct handle *handle);

/* Gives the request its turn with its handle. */
MUST_CHECK int handle_claim(struct request *request);

/* Takes the handle that the request has just opened for itself, runs `operation` on it unless that is NULL,
 * and closes it. Only a worker may call it. */
MUST_CHECK int handle_run_once(struct request *request, int (*operation)(struct request *request));

static inline bool flags_write(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static inline bool flags_read(int flags)
{
    return (flags & O_ACCMODE) != O_WRONLY;
}

static inline struct handle *handle_of(const struct fuse_file_info *file)
{
    return file ? (struct handle *)file->fh : NULL; // NOLINT(performance-no-int-to-ptr)
}
