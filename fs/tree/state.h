/* What the parts of a mounted filesystem share.
 *
 * One thread, the loop, takes requests in the kernel's order. It tries each at once, and hands those that
 * would wait to workers (request.h). A further thread tells the kernel to drop names (cache.h).
 *
 * `mutex` is never held during a call on the store or the kernel that may wait, and no other lock is taken
 * under it. */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>

#include "engine/base/clock.h"
#include "fs/data/lookup_values.h"
#include "fs/fs.h"
#include "fs/support/content.h"
#include "fs/support/process.h"

#define TRANSFER_BYTES MIB /* the most that one read or write carries */

/* What a request needs for a while, and its thread uses again. */
struct workspace {
    struct arena arena;
    struct buffer key; /* of the child that is being looked up */
    struct buffer out; /* the bytes of the reply */
};

struct fs {
    struct store *store;
    struct fs_options options;
    struct access access; /* These two are copies of the store's. */
    struct store_abilities abilities;
    struct listener listener;
    struct fuse_session *session;
    int device;
    struct spool spool;
    struct process_probe probe;
    struct long_names *long_names;
    struct query_cache *queries;
    struct journal *journal; /* NULL in a read-only mount. */
    int append_timer;        /* A timerfd, which fires when the first of `waiting_appends` is due. */
    int64_t mounted_at;
    atomic_bool has_unsaved;  /* The store may hold `.unsaved` files. */
    _Atomic uint64_t changes; /* counts the store's changes, to tell whether one overtook a read */

    /* Their addresses are the origins of calls; cache.h says what they mean. */
    char origin_known;
    char origin_busy;

    /* Of the loop alone. */
    void *incoming;
    struct workspace workspace;
    uint64_t unique; /* the kernel's number for the request in hand */
    int64_t now;     /* when it arrived, by steady_ms */
    int64_t spins_from;
    uint64_t sequence;
    unsigned protocol_minor;
    bool initialized;
    bool watches_signals;
    bool refuses_opens; /* A signal has come, and the open files are given time to be closed. */
    bool stopping;

    pthread_mutex_t mutex; /* guards all below, and the nodes */

    struct node *root;
    struct inode *root_inode;
    struct node *named;         /* a hash table of the attached nodes, oldest first */
    struct node *next_to_evict; /* goes round that table */
    uint64_t holds;             /* counts the times that a node became held */
    size_t node_bytes;
    size_t eviction_debt_bytes;
    struct buffer spelling; /* of the key that a change names */

    struct request *deferred; /* those that workers have, or are yet to take */
    struct request *claiming;
    pthread_cond_t request_ended;
    pthread_cond_t work_arrived;
    size_t untaken_requests;
    size_t workers;
    size_t idle_workers;
    struct worker *retired_workers;
    bool workers_dismissed;

    struct expiry *expiries; /* the first is being sent */
    pthread_cond_t notifier_needed;
    pthread_cond_t expiry_sent;
    pthread_t notifier;
    uint64_t expiries_queued;
    uint64_t expiries_sent;
    bool notifier_dismissed;
    bool notifier_done;

    struct buffer vacated; /* The names that open files have lost, the latest last (node.c). */
    uint64_t salts;        /* Counts those that there have been. */
    size_t open_files;     /* Directories do not count. */
    struct buffer retries; /* The opens that the kernel is about to send again (inode.c). */
    struct lock *locks;
    struct lock *awaited_locks;
    struct draft *waiting_appends; /* The one that is due first comes first. */
    bool append_timer_runs;

    struct change_time *change_times;
    struct last_reply *last_replies;
    struct glimpse glimpses[GLIMPSES];
};

static inline void fs_lock(struct fs *fs)
{
    pthread_mutex_lock(&fs->mutex);
}

static inline void fs_unlock(struct fs *fs)
{
    pthread_mutex_unlock(&fs->mutex);
}
