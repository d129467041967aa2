#include "engine/lsm/cache.h"

#include <stdlib.h>
#include <utlist.h>

#include "engine/base/compiler.h"
#include "engine/lsm/lock.h"

/* Asking whether readers have left touches every processor's counter, so it is asked for many items at once.
 */
#define EVICTION_BATCH_BYTES (128 * KIB)

void cache_init(struct cache *cache, struct epoch *epoch, size_t limit_bytes,
                const atomic_size_t *taken_bytes)
{
    *cache = (struct cache){
        .epoch = epoch, .limit_bytes = limit_bytes, .taken_bytes = taken_bytes, .lock = BRIEF_LOCK};
}

void *cached_new(size_t bytes, bool favoured)
{
    struct cached *item = malloc(bytes);
    if (item)
        *item = (struct cached){.references = 1, .favoured = favoured, .bytes = (uint32_t)bytes};
    return item;
}

void cached_unref(struct cached *item)
{
    if (item && atomic_fetch_sub_explicit(&item->references, 1, memory_order_acq_rel) == 1)
        free(item);
}

static void unref_all(struct cached *items)
{
    while (items) {
        struct cached *next = items->next;
        cached_unref(items);
        items = next;
    }
}

void cache_free(struct cache *cache)
{
    unref_all(cache->evicted.items);
    unref_all(cache->waiting.items);
}

static void enqueue(struct cache_queue *queue, struct cached *item)
{
    DL_APPEND(queue->items, item);
    queue->bytes += item->bytes;
}

static void dequeue_locked(struct cache *cache, struct cached *item)
{
    struct cache_queue *queue = item->protected ? &cache->protected : &cache->probation;
    DL_DELETE(queue->items, item);
    queue->bytes -= item->bytes;
}

static void evict_locked(struct cache *cache, struct cached *item)
{
    dequeue_locked(cache, item);
    atomic_store(&item->slot->item, NULL);
    item->slot = NULL;
    if (item->parent)
        item->parent->children--;
    enqueue(&cache->evicted, item);
}

/* Looks at the oldest item of one queue, and either evicts it or gives it another turn. Returns false for an
 * item that cannot go at all. */
static bool turn_locked(struct cache *cache, struct cached *item)
{
    const unsigned char heat = atomic_load_explicit(&item->heat, memory_order_relaxed);
    if (heat == 0 && item->children == 0) {
        evict_locked(cache, item);
        return true;
    }
    if (heat > 0)
        atomic_store_explicit(&item->heat, heat - 1, memory_order_relaxed);
    dequeue_locked(cache, item);
    item->protected = true;
    enqueue(&cache->protected, item);
    return item->children == 0;
}

static void trim_locked(struct cache *cache)
{
    const size_t taken =
        cache->taken_bytes ? atomic_load_explicit(cache->taken_bytes, memory_order_relaxed) : 0;
    const size_t limit = MAX(cache->limit_bytes - MIN(taken, cache->limit_bytes), cache->limit_bytes / 8);

    /* An index stays for its children, and those may all be on probation. */
    bool protected_gives = true;
    while (cache->probation.bytes + cache->protected.bytes > limit) {
        const bool from_probation = cache->probation.bytes > (protected_gives ? limit / 8 : 0);
        struct cached *oldest = from_probation ? cache->probation.items : cache->protected.items;
        protected_gives = turn_locked(cache, oldest);
    }
}

/* Unlocks, and frees the evicted items that no reader can reach any more. */
static void unlock_and_collect(struct cache *cache, size_t batch_bytes)
{
    struct cached *unreachable = NULL;
    if (cache->evicted.bytes >= batch_bytes &&
        (!cache->waiting.items || epoch_passed(cache->epoch, cache->waiting_stamp))) {
        unreachable = cache->waiting.items;
        cache->waiting = cache->evicted;
        cache->waiting_stamp = epoch_stamp(cache->epoch);
        cache->evicted = (struct cache_queue){0};
    }
    pthread_mutex_unlock(&cache->lock);
    unref_all(unreachable);
}

void cache_insert(struct cache *cache, struct cached *parent, struct cache_slot *slot, struct cached *item)
{
    pthread_mutex_lock(&cache->lock);
    if (atomic_load(&slot->item) || (parent && !parent->slot)) {
        enqueue(&cache->evicted, item);
    } else {
        item->slot = slot;
        item->parent = parent;
        item->protected = item->favoured;
        if (parent)
            parent->children++;
        enqueue(item->protected ? &cache->protected : &cache->probation, item);
        atomic_store(&slot->item, item);
        trim_locked(cache);
    }
    unlock_and_collect(cache, EVICTION_BATCH_BYTES);
}

void cache_evict(struct cache *cache, struct cache_slot *slot)
{
    if (!atomic_load(&slot->item))
        return;
    pthread_mutex_lock(&cache->lock);
    struct cached *item = atomic_load(&slot->item);
    if (item)
        evict_locked(cache, item);
    unlock_and_collect(cache, EVICTION_BATCH_BYTES);
}

size_t cache_trim(struct cache *cache)
{
    size_t bytes = 0;
    /* The first round stamps what it evicts, and the second frees it unless a reader is still there. */
    for (int round = 0; round < 2; round++) {
        pthread_mutex_lock(&cache->lock);
        trim_locked(cache);
        bytes = cache->probation.bytes + cache->protected.bytes;
        unlock_and_collect(cache, 0);
    }
    return bytes;
}
