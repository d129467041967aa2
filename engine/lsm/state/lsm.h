/* The state of an open data directory, which all of the embedded store's parts share.
 *
 * Readers take no lock: they enter an epoch and load the catalog. Locks are taken in this order:
 * a claim on a table (claim.h), flush_lock, commit_lock, write_lock, and then those inside other parts. */
#pragma once

#include "engine/lsm/catalog/catalog.h"
#include "engine/lsm/disk/lock.h"
#include "engine/lsm/disk/store_clock.h"
#include "engine/lsm/log/wal.h"
#include "engine/store/store_ops.h"

enum worker_kind {
    WORKER_SYNCER,
    WORKER_FLUSHER,
    WORKER_COMPACTOR,
    WORKER_KINDS,
};

struct worker {
    struct lsm *lsm;
    pthread_t thread;
    bool started;
    bool wanted; /* guarded by write_lock */
    pthread_cond_t wake;
};

struct lsm {
    struct store store;
    uint64_t id;
    size_t memory_bytes;
    size_t memstore_limit; /* writers wait here, and flushing starts at half of it */
    bool manual_upkeep;
    struct error_log *errors;
    struct wal *wal;
    _Atomic(struct catalog *) catalog; /* replaced under both commit_lock and write_lock */
    struct store_clock clock;
    struct file_pool pool;

    char apart[64];
    _Atomic uint64_t visible_tick;  /* the last edit that readers may see */
    struct memstore_pool memstores; /* its pages count as held what memstores and cursors hold */
    atomic_size_t cursor_bytes;
    atomic_bool quiet; /* nothing has been written for some seconds */
    _Atomic uint64_t flush_count;
    _Atomic uint64_t compaction_count;
    _Atomic uint64_t split_count;
    _Atomic uint64_t import_count;

    pthread_mutex_t flush_lock;  /* one flush at a time */
    pthread_mutex_t commit_lock; /* one change of the catalog at a time */

    pthread_mutex_t write_lock; /* guards the rest, and all writing to memstores and the log */
    pthread_cond_t progress;    /* a commit was made, a flush failed, or a claim changed */
    uint64_t last_tick;
    struct buffer steps; /* of the transaction */
    uint64_t catalog_count;
    size_t unflushed_bytes;
    size_t unscanned_deletes;     /* since a writer last scanned the ends of a table */
    size_t unpaced_bytes;         /* written since writers were last slowed */
    uint64_t disk_credit;         /* may be written before the disk's free space is looked at again */
    uint64_t compaction_bytes;    /* the most that a compaction needs of the disk */
    struct error flush_failure;   /* of the last flush; its code is 0 if that went well */
    bool short_of_disk;           /* a write was refused, and flushing would give back the log's room */
    struct buffer creations;      /* the cells of exclusive creates under way, as creation_hash gives them */
    struct file_name backup_mark; /* if the directory is a backup that nobody has changed */
    struct claim *claims;
    struct task *tasks;
    uint64_t stall_count;
    bool stopping;
    struct worker workers[WORKER_KINDS];
};

static inline struct lsm *lsm_of(struct store *store)
{
    return CONTAINER_OF(store, struct lsm, store);
}

/* To be used inside an epoch, or under commit_lock or write_lock. */
static inline struct catalog *lsm_catalog(struct lsm *lsm)
{
    return atomic_load(&lsm->catalog);
}

static inline int64_t lsm_now(struct lsm *lsm)
{
    return store_clock_now(&lsm->clock);
}

/* The time to write into a manifest. */
static inline int64_t lsm_trusted_time(struct lsm *lsm)
{
    store_clock_update(&lsm->clock);
    return store_clock_trusted(&lsm->clock);
}

/* What counts against `memstore_limit`. */
static inline size_t lsm_memstore_bytes_locked(const struct lsm *lsm)
{
    return lsm->unflushed_bytes + atomic_load(&lsm->memstores.retired_bytes);
}

/* For a table, family, region or file. */
static inline uint64_t lsm_new_id(struct lsm *lsm)
{
    return atomic_fetch_add(&lsm->pool.next_number, 1);
}

static inline void worker_wake_locked(struct lsm *lsm, enum worker_kind kind)
{
    if (!lsm->workers[kind].wanted) {
        lsm->workers[kind].wanted = true;
        pthread_cond_signal(&lsm->workers[kind].wake);
    }
}
