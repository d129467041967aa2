/* An open file or directory. An implementation embeds it as its first member. One request at a time has it.
 */
#pragma once

#include "fs/tree/inode.h"

/* These follow the rules of request.h, and find the handle and their arguments in the request. */
struct handle_ops {
    bool frees_slowly; /* A worker frees it, not the loop. */

    /* A handle with these two decides its inode's size and bytes. An open by way of /proc/PID/fd, such as
     * that of /dev/stdin, can reach no other inode, so it joins the handle. Its requests claim its node. */
    int (*join)(struct request *request);
    int (*stat)(struct request *request, struct handle *handle, struct attributes *attributes);

    int (*read)(struct request *request, struct buffer *out);
    /* Fills the page cache, if `read` is not to. It runs on the loop without a claim, since the holder of the
     * claim may be waiting for it in the kernel. */
    int (*read_pages)(struct request *request, struct buffer *out);
    int (*write)(struct request *request);
    int (*truncate)(struct request *request); /* The new size is the request's offset. */
    int (*flush)(struct request *request);    /* A descriptor of an open for writing is closed. */
    int (*sync)(struct request *request);
    int (*release)(struct request *request); /* The last descriptor of one open is closed. */
    int (*refresh)(struct request *request); /* A lock was taken. */
    int (*publish)(struct request *request); /* A lock is about to be released. */
    int (*control)(struct request *request, struct buffer *out);

    /* The mount has ended without a release. Returns whether the file was closed all the same. */
    bool (*seems_closed)(struct request *request);
    /* Frees what the handle holds, but not the handle. Every handle has this one. */
    void (*free)(struct fs *fs, struct handle *handle);
};

struct handle {
    const struct handle_ops *ops;
    struct inode *inode;
    struct identity identity; /* Whoever uses the open file has the rights of its opener. */
    pid_t opening_thread;
    int64_t opened_at; /* By steady_ms. */
    unsigned opens;
    atomic_bool
        missed_a_request; /* A request never reached it, so what it has gathered must not be published. */

    /* The filesystem's mutex guards the fields below. */
    unsigned locks;
    int64_t held_time; /* The time that an open directory shows to its opener, or 0. */
    struct handle *prev, *next;
};
