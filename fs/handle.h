/* An open file or directory. An implementation embeds it as its first member. One request at a time has it.
 */
#pragma once

#include <fcntl.h>

#include "fs/request.h"
#include "fs/writers.h"

/* These follow the rules of request.h, and find the handle and their arguments in the request. */
struct handle_ops {
    /* It fills a cell, so its requests take turns with all others that change that cell. */
    bool is_draft;
    bool frees_slowly; /* so a worker does it */

    int (*read)(struct request *request, struct buffer *out);
    int (*write)(struct request *request);
    int (*truncate)(struct request *request); /* to the request's offset */
    int (*flush)(struct request *request);    /* some descriptor of it is closed */
    int (*sync)(struct request *request);
    int (*release)(struct request *request); /* the last one is; after any result but EAGAIN it is freed */
    int (*control)(struct request *request, struct buffer *out);
    void (*free)(struct fs *fs, struct handle *handle); /* what it holds, not itself; never NULL */
};

struct handle {
    const struct handle_ops *ops;
    struct node *node;
    struct writers writers;      /* if it has `flush` */
    _Atomic uint64_t draft_size; /* if it is a draft */
    atomic_bool spoiled; /* a request never reached it, so what it has gathered must not be published */
    struct handle *prev, *next; /* under the filesystem's mutex */
};

/* A zeroed implementation of `size` bytes, or NULL with the failure described. */
void *handle_new(struct request *request, const struct handle_ops *ops, size_t size);

/* Makes it the request's result. If `rc` is a failure, frees it instead. Returns `rc`. */
int handle_open(struct request *request, struct node *node, struct handle *handle, int rc);

void handle_close(struct fs *fs, struct handle *handle);

/* Takes the handle that the request has just opened for itself, runs `operation` on it unless that is NULL,
 * and closes it. On a worker alone. */
MUST_CHECK int handle_run_once(struct request *request, int (*operation)(struct request *request));

/* Whether the cell is being written. */
bool handle_any_draft_locked(const struct node *node);
bool handle_any_draft(struct fs *fs, const struct node *node);

/* Whether a cell at or below the node is being written. */
bool handle_any_draft_below(struct fs *fs, struct node *top);

/* The draft that the request names, or else the latest that its process opened; or NULL. */
struct handle *handle_own_draft_locked(const struct request *request, const struct node *node);

/* Opens a file that reads as `bytes` for as long as it is open. */
MUST_CHECK int snapshot_open(struct request *request, struct node *node, struct slice bytes);

static inline bool flags_write(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static inline bool flags_read(int flags)
{
    return (flags & O_ACCMODE) != O_WRONLY;
}
