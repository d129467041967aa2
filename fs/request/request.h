/* One request of the kernel's, from its arrival to its reply.
 *
 * It is first served on the loop, with `call.no_wait`. If that gives EAGAIN it is served again from the start
 * by a worker, so whatever comes before a possible EAGAIN must be harmless to repeat. A failure that is
 * described in `call.error` is a refusal, and goes to `.errors`; a bare errno is an ordinary answer. */
#pragma once

#include "fs/tree/node.h"

#define INLINE_BYTES_MAX MIB /* a larger value would hold up the loop */

/* One type of request. */
struct service {
    int (*serve)(struct request *request);  /* leaves its results in the request */
    void (*reply)(struct request *request); /* sends them, after a success */
    bool closes;      /* fewer signals cancel it: a shell would not notice the failure */
    bool releases;    /* nobody waits for its reply, and nothing cancels it */
    bool opens;       /* It opens a file, which a daemon that was told to stop refuses. */
    bool never_waits; /* Other requests may be waiting for it, so it must not wait for an earlier release. */
};

/* The bytes that a lock covers, from `first` to `last`. An `flock` covers all of them. */
struct lock_range {
    short type; /* F_RDLCK, F_WRLCK or F_UNLCK */
    bool is_flock;
    bool waits;
    pid_t process;
    off_t first;
    off_t last;
};

struct request {
    const struct service *service;
    struct fs *fs;
    fuse_req_t req;
    pid_t thread;
    uid_t uid;
    gid_t gid;

    /* Its arguments, as far as it has them. */
    struct inode *inode;
    struct node *node; /* The inode's. */
    struct handle *handle;
    struct slice name;
    struct slice attribute; /* its name, without "user." */
    struct node *new_parent;
    struct slice bytes; /* data, an attribute's value, or the new name */
    uint64_t offset;
    size_t size;
    int flags;
    mode_t mode;
    unsigned command;
    struct lock_range lock;
    uint64_t lock_owner;
    bool creating;
    bool retried;      /* This open was answered with ESTALE before. */
    bool retried_here; /* It has come back to the same inode, so its path cannot be looked up again. */

    /* References that end with the request. */
    struct node *child;
    struct node *target;
    struct inode *created; /* The inode of a file that the request makes. */

    /* Its results; bytes go to the workspace. */
    struct fuse_entry_param entry;
    struct handle *opened;
    bool uses_page_cache;
    bool is_sequential; /* The opened file cannot seek. */
    int number;

    struct identity identity; /* The sender's. */
    struct call call;
    struct workspace *workspace;
    int64_t started_at; /* by steady_ms */
    uint64_t changes;   /* the filesystem's count of them at that time */

    /* For request.c and workers.c, under the filesystem's mutex. */
    uint64_t unique;
    uint64_t sequence;
    bool precedes; /* later requests in its table wait for it */
    bool taken;
    bool interrupted;
    bool claims;
    bool claims_below;
    struct node *claimed[2];
    struct request *prev, *next;
    struct request *prev_claim, *next_claim;
};

static inline struct arena *request_arena(const struct request *request)
{
    return &request->workspace->arena;
}

static inline struct buffer *request_out(const struct request *request)
{
    return &request->workspace->out;
}

static inline struct inode *request_inode_to_open(const struct request *request)
{
    return request->created ? request->created : request->inode;
}

#define request_refuse(request, code, ...) error_set(&(request)->call.error, code, __VA_ARGS__)

/* Returns `code` as an ordinary answer, dropping any description. */
static inline int request_answer(struct request *request, int code)
{
    request->call.error.message[0] = '\0';
    return code;
}

/* Serves it and replies, now or later. On the loop alone. */
void request_submit(fuse_req_t req, fuse_ino_t id, struct request *request);

/* Does the same for a request that the daemon makes itself, and that gets no reply. */
void request_start(struct fs *fs, struct inode *inode, struct request *request);

/* Serves a request that may wait, and replies if the kernel sent it. */
void request_complete(struct request *request, struct workspace *workspace);

/* Keeps other claimants away from the request's handle and from these nodes, either of which may be NULL,
 * until the request ends; with `below`, also from what lies below them. A request has one claim: while it
 * holds that, a further call does nothing. */
MUST_CHECK int request_claim(struct request *request, struct node *first, struct node *second, bool below);

void request_drop_claim(struct request *request);

/* A claim covers the handle, so take that away before it is freed: a new one may get its address. */
void request_set_handle(struct request *request, struct handle *handle);

/* Adds a line about the request's file to `.errors`. */
void request_log(struct request *request, const char *message);

void workspace_free(struct workspace *workspace);
