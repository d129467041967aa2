/* The changes to one family of a table that are not yet in a store file.
 *
 * Each column has a chain of edits, latest first, and each edit has a tick, which counts edits in the whole
 * store. Nothing is overwritten, so a reader sees one moment by ignoring the ticks after it. One writer at a
 * time, who holds the store's write lock; any number of readers. */
#pragma once

#include <pthread.h>

#include "engine/lsm/memstore/column_tree.h"
#include "engine/lsm/memstore/retired.h"
#include "engine/lsm/types/version.h"
#include "engine/model/selection.h"

struct edit {
    const struct edit *older;
    uint64_t number;
    int64_t timestamp;
    int64_t expires;
    /* Of this edit and all older ones: the highest floor, and the highest timestamp that may still show. */
    int64_t floor;
    int64_t highest;
    uint8_t *value; /* NULL in a floor */
    uint32_t value_len;
    uint32_t spare; /* room after the value, for appending */
};

struct memstore {
    atomic_uint references;
    struct memstore_pool *pool; /* may be NULL */

    /* Written by the writer, read by anyone. */
    _Atomic(struct row_set *) rows;
    atomic_size_t bytes;
    _Atomic int64_t newest;          /* its highest timestamp, or -1 */
    _Atomic uint64_t first_sequence; /* of the log records that it holds; 0 while there are none */
    _Atomic int64_t first_written_at;
    char cache_line_padding[64];

    /* The writer's alone. */
    uint64_t last_sequence;
    bool expiring; /* it has a version with a TTL */
    size_t row_count;
    size_t shared_bytes; /* which versions share in memory, but not once they are flushed */
    struct arena arena;
    uint64_t listed_in; /* the last catalog that had it, as lsm_recount_locked counts them */

    struct retirement retirement;

    pthread_mutex_t lock; /* guards the tree */
    struct column_tree tree;
};

/* With one reference; NULL without memory. What it takes counts as held in the pool, if it has one. */
struct memstore *memstore_new(struct memstore_pool *pool);
void memstore_ref(struct memstore *memstore);
void memstore_unref(struct memstore *memstore);

static inline size_t memstore_bytes(const struct memstore *memstore)
{
    return memstore ? atomic_load_explicit(&memstore->bytes, memory_order_relaxed) : 0;
}

static inline bool memstore_is_spilled(const struct memstore *memstore)
{
    return memstore && atomic_load(&memstore->retirement.spilled);
}

/* About how much of it lies in the range. */
size_t memstore_bytes_in(struct memstore *memstore, struct key_range range);

/* As tree_read_from. */
unsigned memstore_read_from(struct memstore *memstore, const struct tree_key *key, bool after,
                            const struct tree_column **columns);

/* Returns true if a version was put into the range after that tick. The caller holds the write lock. */
bool memstore_has_put_after(struct memstore *memstore, struct key_range range, uint64_t read_point);

/* Takes no lock, and is seldom wrong when it says yes. */
bool memstore_may_hold(const struct memstore *memstore, uint64_t row_hash);

/* ---- For the writer. Each returns NULL without memory. ---- */

/* A hint that the row will be written soon. */
void memstore_expect(const struct memstore *memstore, uint64_t row_hash);

struct tree_column *memstore_column(struct memstore *memstore, const struct tree_key *key, uint64_t row_hash);

const struct edit *memstore_add_floor(struct memstore *memstore, struct tree_column *column, uint64_t number,
                                      int64_t floor);

/* With a `base`, which must be the column's latest put, the value is that one's followed by the version's.
 * They then share memory, so a series of appends costs only what it adds. */
const struct edit *memstore_add_put(struct memstore *memstore, struct tree_column *column, uint64_t number,
                                    const struct version *version, const struct edit *base);

/* Counts what a put adds to a flush beyond its memory, in a family that keeps so many versions. */
void memstore_count_put(struct memstore *memstore, const struct edit *edit, const struct edit *base,
                        size_t qualifier_len, uint32_t versions);

/* NULL if there is none. */
const struct edit *memstore_latest_put(const struct tree_column *column);

/* Takes back the column's latest edit, whose tick no reader has reached. */
void memstore_undo(struct tree_column *column);

/* Notes that it holds edits of this log record. */
void memstore_note_record(struct memstore *memstore, uint64_t sequence, int64_t now);
