/* The block cache: the decoded frames of store files, found by file and offset.
 *
 * Items are packed into slabs in their order of arrival, and the oldest slab is given up whole, so the
 * cache's size is exactly the memory that it holds, however threads and sizes mix. Items that were read again
 * are first copied on. A full cache admits a block only when it is missed for the second time within a while,
 * so a scan passes it by.
 *
 * Finding an item takes no lock. Call cache_find, cache_allocate and cache_publish inside an epoch: an item
 * then lasts until the caller leaves, or for as long as the caller has a reference. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "engine/base/system/budget.h"
#include "engine/lsm/disk/epoch.h"

struct slab;

struct cache_key {
    uint64_t file;
    uint64_t offset;
};

/* The start of an item. */
struct cached {
    struct cache_key key;
    _Atomic(struct cached *) next;      /* in its bucket */
    struct slab *slab;                  /* NULL if it has one owner and is in no cache */
    void (*moved)(struct cached *copy); /* mends the pointers that an item has into itself */
    uint32_t bytes;
    atomic_uint references; /* in a slab; one is the cache's own */
    atomic_uchar heat;      /* how many more turns it will survive */
    bool high_priority;     /* an index, a filter, or a block of an IN_MEMORY family */
    bool published;         /* guarded by the cache's lock */
};

struct slab_queue {
    struct slab *slabs; /* oldest first */
    atomic_size_t bytes;
};

struct cache {
    struct epoch *epoch;
    size_t limit_bytes;
    const atomic_size_t *taken_bytes; /* what others hold of that limit; may be NULL */
    const struct budget *budget;      /* its loans come out of the limit too; may be NULL */
    size_t slab_bytes;
    _Atomic(struct cached *) *buckets;
    size_t bucket_mask;
    _Atomic uint16_t *missed; /* fingerprints of blocks that were not admitted, one for every other bucket */
    char cache_line_padding[64];
    struct tally hits;
    struct tally misses;
    atomic_size_t pinned_bytes; /* in slabs that were given up, and that cursors still refer to */

    pthread_mutex_t lock; /* guards the rest, and changes to the buckets */
    struct slab_queue live;
    struct slab_queue retired; /* given up, but perhaps still seen in an epoch */
    struct slab_queue spare;
};

/* cache_free may be called also after a failure. */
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

/* The item or NULL, without a reference. */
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

/* Where an item is to go. */
struct cache_place {
    struct cache *cache;
    struct cache_key key;
    bool high_priority;
};

/* Whether a block that was just missed should go in. */
bool cache_admits(struct cache *cache, struct cache_key key);

/* An item of `bytes` in all, with one reference, for the caller to fill; NULL without memory. With no place
 * it is the caller's own. */
void *cache_allocate(const struct cache_place *place, size_t bytes, void (*moved)(struct cached *copy));

/* Lets others find a filled item. */
void cache_publish(struct cache *cache, struct cached *item);

/* When a slab is given up, only the pages of the items that have references stay in memory. */
void cached_ref(struct cached *item);
void cached_unref(struct cached *item);

/* Shrinks the cache to what others leave of its limit. It takes no lock if there is nothing to do. */
void cache_shrink(struct cache *cache);

/* Gives all items up, and their memory back. */
void cache_empty(struct cache *cache);

/* Shrinks the cache likewise, and returns its size. */
size_t cache_trim(struct cache *cache);
