/* The block cache holds decoded frames of store files, and finds them by file and offset.
 *
 * Items are packed into slabs in their order of arrival, and the oldest slab is evicted whole, so the cache's
 * size is exactly the memory that it holds, however threads and sizes mix. Items that were read again are
 * first copied to the newest slab. A full cache admits a block only when it is missed for the second time
 * within a while, so that a scan does not flush the cache.
 *
 * Finding an item takes no lock. Call cache_find, cache_allocate and cache_publish inside an epoch: an item
 * then lasts until the caller leaves, or for as long as the caller has a reference. */
#pragma once

#include <pthread.h>

#include "engine/base/error.h"
#include "engine/base/system/budget.h"
#include "engine/lsm/disk/epoch.h"

struct cache_key {
    uint64_t file;
    uint64_t offset;
};

/* The header with which every item of the cache starts. */
struct cached {
    struct cache_key key;
    _Atomic(struct cached *) next;      /* The next item in the same bucket. */
    struct slab *slab;                  /* NULL if the item is outside the cache and has a single owner. */
    void (*moved)(struct cached *copy); /* Fixes the item's internal pointers after a copy. */
    uint32_t bytes;
    atomic_uint references; /* Only items in a slab are counted. One reference is the cache's own. */
    atomic_uchar heat;      /* The item will survive this many more evictions of its slab. */
    bool high_priority;     /* The item is an index, a bloom filter, or a block of an IN_MEMORY family. */
    bool published;         /* The cache's lock guards this. */
};

struct slab_queue {
    struct slab *slabs; /* The oldest comes first. */
    atomic_size_t bytes;
};

struct cache {
    struct epoch *epoch;
    size_t limit_bytes;
    const atomic_size_t *taken_bytes; /* How much of the limit memstores and cursors use. May be NULL. */
    const struct budget *budget;      /* Memory borrowed from it counts against the limit. May be NULL. */
    size_t slab_bytes;
    _Atomic(struct cached *) *buckets;
    size_t bucket_mask;
    _Atomic uint16_t *missed; /* Fingerprints of blocks that were not admitted, one for every two buckets. */
    char cache_line_padding[CACHE_LINE_BYTES];
    struct sharded_counter hits;
    struct sharded_counter misses;
    atomic_size_t pinned_bytes; /* Cursors still refer to this much of the evicted slabs. */

    pthread_mutex_t lock; /* Guards the fields below, and changes to the buckets. */
    struct slab_queue live;
    struct slab_queue retired; /* These slabs were evicted, but a reader in an epoch may still see them. */
    struct slab_queue spare;
};

/* cache_free is safe to call even if cache_init failed. */
MUST_CHECK int cache_init(struct cache *cache, struct epoch *epoch, size_t limit_bytes, struct error *err);
void cache_free(struct cache *cache);

static inline uint64_t cache_hash(struct cache_key key)
{
    return (key.offset + (key.file << 40)) * UINT64_C(0x9E3779B97F4A7C15);
}

static inline _Atomic(struct cached *) *cache_bucket(const struct cache *cache, struct cache_key key)
{
    return &cache->buckets[(cache_hash(key) >> 32) & cache->bucket_mask];
}

/* Returns the item without taking a reference, or NULL. */
static inline struct cached *cache_find(const struct cache *cache, struct cache_key key)
{
    for (struct cached *item = atomic_load(cache_bucket(cache, key)); item; item = atomic_load(&item->next)) {
        if (item->key.offset == key.offset && item->key.file == key.file) {
            const unsigned char heat = item->high_priority ? 3 : 1;
            if (atomic_load_explicit(&item->heat, memory_order_relaxed) != heat)
                atomic_store_explicit(&item->heat, heat, memory_order_relaxed);
            return item;
        }
    }
    return NULL;
}

/* Says in which cache, and under which key, an item is to be stored. */
struct cache_place {
    struct cache *cache;
    struct cache_key key;
    bool high_priority;
};

/* Returns true if a block that was just missed should be cached. */
bool cache_admits(struct cache *cache, struct cache_key key);

/* Allocates an item of `bytes`, header included, with one reference, for the caller to fill. With a NULL
 * `place` the item is in no cache. Returns NULL if memory runs out. */
void *cache_allocate(const struct cache_place *place, size_t bytes, void (*moved)(struct cached *copy));

/* Makes a filled item visible to cache_find. */
void cache_publish(struct cache *cache, struct cached *item);

/* A reference keeps the item's pages in memory even after its slab is evicted. */
void cached_ref(struct cached *item);
void cached_unref(struct cached *item);

/* Shrinks the cache to its limit minus the memory used elsewhere. It takes no lock if the cache fits. */
void cache_shrink(struct cache *cache);

/* Evicts all items, and frees their memory. */
void cache_empty(struct cache *cache);

/* Shrinks the cache as cache_shrink does, but always takes the lock. Returns the cache's size. */
size_t cache_trim(struct cache *cache);
