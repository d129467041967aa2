/* The block cache. It needs no table to find anything: each item hangs in a slot of the index that names it,
 * and readers load that slot inside an epoch, without a lock.
 *
 * New blocks wait in a probation queue, and only those read again move on to the protected one. So a scan
 * flushes no more than the probation queue. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "engine/lsm/epoch.h"

struct cached;

struct cache_slot {
    _Atomic(struct cached *) item;
};

/* The start of one malloc'd block, which is freed with the last reference. */
struct cached {
    atomic_uint references;
    atomic_uchar heat; /* how many turns of its queue it will survive */
    bool favoured;     /* an index, a filter, or a block of an IN_MEMORY family */

    /* Guarded by the cache's lock. */
    bool protected;
    uint32_t children; /* items that hang in its own slots; it stays while there are any */
    uint32_t bytes;
    struct cached *parent;
    struct cache_slot *slot;
    struct cached *prev, *next;
};

struct cache_queue {
    struct cached *items; /* oldest first */
    size_t bytes;
};

struct cache {
    struct epoch *epoch;
    size_t limit_bytes;
    const atomic_size_t *taken_bytes; /* what others hold of that limit; may be NULL */
    struct tally hits;
    struct tally misses;

    pthread_mutex_t lock; /* guards the rest */
    struct cache_queue probation;
    struct cache_queue protected;
    /* Evicted items that a reader may still be looking at: those being gathered, and those that were stamped.
     */
    struct cache_queue evicted;
    struct cache_queue waiting;
    uint64_t waiting_stamp;
};

void cache_init(struct cache *cache, struct epoch *epoch, size_t limit_bytes,
                const atomic_size_t *taken_bytes);

/* Every slot must have been emptied. */
void cache_free(struct cache *cache);

/* Allocates an item of `bytes` in all, with one reference; NULL without memory. */
void *cached_new(size_t bytes, bool favoured);
void cached_unref(struct cached *item);

static inline void cached_ref(struct cached *item)
{
    atomic_fetch_add_explicit(&item->references, 1, memory_order_relaxed);
}

/* The slot's item or NULL. Call it inside an epoch; the item lasts until the caller leaves. */
static inline struct cached *cache_find(struct cache_slot *slot)
{
    struct cached *item = atomic_load(&slot->item);
    if (item) {
        const unsigned char heat = item->favoured ? 3 : 1;
        if (atomic_load_explicit(&item->heat, memory_order_relaxed) != heat)
            atomic_store_explicit(&item->heat, heat, memory_order_relaxed);
    }
    return item;
}

/* Takes over one reference, and hangs the item in the slot if that is still free. Call it inside an epoch;
 * the item lasts until the caller leaves. `parent` is the item that holds the slot, or NULL. */
void cache_insert(struct cache *cache, struct cached *parent, struct cache_slot *slot, struct cached *item);

/* Empties the slot. Its item must have no children left. */
void cache_evict(struct cache *cache, struct cache_slot *slot);

/* Evicts until the cache is within its limit again, and returns its size. */
size_t cache_trim(struct cache *cache);
