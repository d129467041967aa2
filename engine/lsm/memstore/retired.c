#include "engine/lsm/memstore/retired.h"

#include <sys/mman.h>
#include <utlist.h>

#include "engine/lsm/memstore/memstore.h"

/* A page fault on a mapped file maps this much around it. Spill files are written in pieces of this size,
 * because the kernel would cache larger writes in larger units, and might map such a unit whole. */
#define FAULT_BYTES (64 * KIB)

#define MAPPED_BYTES_MAX (4 * MIB)

/* A read schedules this many rounds of unmapping, since a batch is read again after its cursor moves on. */
#define UNMAPPING_ROUNDS 4

void memstore_retire(struct memstore *memstore)
{
    struct memstore_pool *pool = memstore->pool;
    pthread_mutex_lock(&pool->lock);
    DL_APPEND2(pool->retired, memstore, retirement.prev, retirement.next);
    atomic_fetch_add(&pool->retired_bytes, memstore_bytes(memstore));
    pthread_mutex_unlock(&pool->lock);
}

void memstore_end_retirement(struct memstore *memstore)
{
    struct memstore_pool *pool = memstore->pool;
    struct retirement *retirement = &memstore->retirement;
    pthread_mutex_lock(&pool->lock);
    if (retirement->prev) {
        DL_DELETE2(pool->retired, memstore, retirement.prev, retirement.next);
        if (!retirement->spill_tried)
            atomic_fetch_sub(&pool->retired_bytes, memstore_bytes(memstore));
    }
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&retirement->extents, struct slice); i++) {
        const struct slice extent = BUFFER_ITEMS(&retirement->extents, struct slice)[i];
        munmap((void *)extent.data, extent.len);
    }
    buffer_free(&retirement->extents);
}

/* ---- Spilling ---- */

/* Takes a reference. Returns false if the last one has just been dropped. */
static bool try_to_ref(struct memstore *memstore)
{
    unsigned references = atomic_load(&memstore->references);
    while (references > 0 &&
           !atomic_compare_exchange_weak(&memstore->references, &references, references + 1))
        continue;
    return references > 0;
}

/* Returns the oldest memstore on which no spill has been tried, with a reference, or NULL. */
static struct memstore *take_oldest(struct memstore_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct memstore *memstore = pool->retired;
    while (memstore && (memstore->retirement.spill_tried || !try_to_ref(memstore)))
        memstore = memstore->retirement.next;
    if (memstore)
        memstore->retirement.spill_tried = true;
    pthread_mutex_unlock(&pool->lock);
    return memstore;
}

static int spill_extent(const struct descriptor *file, uint64_t offset, struct slice extent,
                        struct error *err)
{
    int rc = 0;
    for (size_t done = 0; rc == 0 && done < extent.len; done += FAULT_BYTES)
        rc = descriptor_write(file, offset + done, slice_head(slice_tail(extent, done), FAULT_BYTES), err);
    if (rc < 0)
        return rc;
    rc = file->disk->env->map_over(file->disk->env, file->fd, offset, extent);
    return rc < 0 ? error_system(err, rc, "cannot map %s/%s", file->disk->path, file->name.text) : 0;
}

/* The spill file is named like a store file, so that the next opening removes it if a crash leaves it
 * behind. */
static int spill(struct memstore *memstore, struct disk *disk, uint64_t number, struct error *err)
{
    struct retirement *retirement = &memstore->retirement;
    if (!arena_take_mappings(&memstore->arena, &retirement->extents))
        return error_no_memory(err);
    if (retirement->extents.len == 0)
        return 0;
    struct descriptor file;
    int rc = descriptor_open(&file, disk, store_file_name(number).text, ENV_CREATE, err);
    disk_discard(disk, file.name.text);
    /* The loop stops early if the last reader leaves meanwhile. */
    for (size_t i = 0; rc == 0 && i < BUFFER_COUNT(&retirement->extents, struct slice) &&
                       atomic_load(&memstore->references) > 1;
         i++) {
        const struct slice extent = BUFFER_ITEMS(&retirement->extents, struct slice)[i];
        rc = spill_extent(&file, retirement->spilled_bytes, extent, err);
        if (rc == 0) {
            retirement->spilled_extents++;
            retirement->spilled_bytes += extent.len;
            atomic_fetch_sub(&memstore->pool->pages.held_bytes, extent.len);
        }
    }
    descriptor_close(&file);
    atomic_store(&retirement->spilled, true);
    return rc;
}

int retired_spill_oldest(struct memstore_pool *pool, struct disk *disk, uint64_t number, struct error *err)
{
    struct memstore *memstore = take_oldest(pool);
    if (!memstore)
        return 0;
    const int rc = spill(memstore, disk, number, err);
    const size_t bytes = memstore_bytes(memstore);
    memstore_unref(memstore);
    atomic_fetch_sub(&pool->retired_bytes, bytes);
    return rc < 0 ? rc : 1;
}

/* ---- Reading what was spilled ---- */

static void unmap_pages(struct memstore_pool *pool, bool of_all)
{
    pthread_mutex_lock(&pool->lock);
    atomic_store(&pool->mapped_bytes, 0);
    for (struct memstore *memstore = pool->retired; memstore; memstore = memstore->retirement.next) {
        struct retirement *retirement = &memstore->retirement;
        const bool was_read = atomic_load(&retirement->unmappings_left) > 0;
        if (!memstore_is_spilled(memstore) || !(was_read || of_all))
            continue;
        atomic_fetch_sub(&retirement->unmappings_left, was_read);
        /* Discard only the extents that are in the spill file. The others would lose their content. */
        for (size_t i = 0; i < retirement->spilled_extents; i++)
            pages_discard(BUFFER_ITEMS(&retirement->extents, struct slice)[i]);
    }
    pthread_mutex_unlock(&pool->lock);
}

void retired_unmap_all(struct memstore_pool *pool)
{
    unmap_pages(pool, true);
}

void memstore_note_spilled_read(struct memstore *memstore, const struct tree_column *const *columns,
                                unsigned count)
{
    if (atomic_load(&memstore->pool->mapped_bytes) >= MAPPED_BYTES_MAX)
        unmap_pages(memstore->pool, false);
    size_t bytes = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct edit *edit = atomic_load(&columns[i]->newest);
        bytes += edit ? edit->value_len : 0;
        if (i == 0 || (uintptr_t)columns[i] / FAULT_BYTES != (uintptr_t)columns[i - 1] / FAULT_BYTES)
            bytes += FAULT_BYTES;
    }
    atomic_store(&memstore->retirement.unmappings_left, UNMAPPING_ROUNDS);
    atomic_fetch_add(&memstore->pool->mapped_bytes, bytes);
}
