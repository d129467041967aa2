/* Reports the store's status and metrics. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/lsm/background/flush.h"
#include "engine/lsm/catalog/compaction_policy.h"
#include "engine/lsm/state/ops.h"
#include "engine/lsm/state/task.h"

struct totals {
    size_t tables;
    size_t regions;
    size_t files;
    uint64_t file_bytes;
    size_t pending_compactions;
    size_t pending_flushes;
    size_t memstore_bytes;
    uint64_t stalls;
};

static int count_totals(struct lsm *lsm, struct totals *totals, struct error *err)
{
    pthread_mutex_lock(&lsm->writer.lock);
    totals->pending_flushes = flush_count_due_locked(lsm);
    totals->memstore_bytes = lsm->pressure.unflushed_bytes;
    totals->stalls = lsm->pressure.stall_count;
    pthread_mutex_unlock(&lsm->writer.lock);

    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const struct catalog *catalog = lsm_catalog(lsm);
    totals->tables = catalog->tables.count;
    for (size_t i = 0; i < catalog->tables.count; i++) {
        totals->regions += catalog->tables.items[i]->region_count;
        totals->pending_compactions += table_due_compactions(catalog->tables.items[i], COMPACTION_DUE,
                                                             store_clock_purge_time(&lsm->clock));
    }
    struct buffer files = {0};
    const int rc = catalog_files(catalog, &files, err);
    totals->files = BUFFER_COUNT(&files, struct file *);
    for (size_t i = 0; i < totals->files; i++)
        totals->file_bytes += BUFFER_ITEMS(&files, struct file *)[i]->meta.size;
    epoch_leave(pass);
    buffer_free(&files);
    return rc;
}

static void list_metrics(struct lsm *lsm, const struct totals *totals, struct arena *arena,
                         struct store_status *out)
{
    struct cache *cache = &lsm->pool.cache;
    const size_t cache_bytes = cache_trim(cache);
    const double hits = (double)sharded_counter_sum(&cache->hits);
    const double misses = (double)sharded_counter_sum(&cache->misses);
    const struct metric metrics[] = {
        {"tables", "Tables", (double)totals->tables},
        {"regions", "Regions of all tables", (double)totals->regions},
        {"store_files", "Store files, those of snapshots included", (double)totals->files},
        {"store_file_bytes", "Size of the store files", (double)totals->file_bytes},
        {"log_bytes", "Size of the write-ahead log", (double)wal_bytes(lsm->wal)},
        {"memory_limit_bytes", "The option memory=", (double)lsm->memory_bytes},
        {"memory_bytes", "Memory in memstores, the cache, imports and scans",
         (double)(cache_bytes + atomic_load(&lsm->store.budget.lent_bytes) +
                  atomic_load(&lsm->memstores.pages.held_bytes))},
        {"memstore_bytes", "Memory in memstores that are not yet flushed", (double)totals->memstore_bytes},
        {"cache_bytes", "Memory in the block cache", (double)cache_bytes},
        {"cache_hits_total", "Blocks found in the cache", hits},
        {"cache_misses_total", "Blocks read from store files", misses},
        {"cache_hit_ratio", "Share of all blocks that were found in the cache", hits / MAX(hits + misses, 1)},
        {"pending_flushes", "Tables that are due for a flush", (double)totals->pending_flushes},
        {"pending_compactions", "Stores that are due for a compaction", (double)totals->pending_compactions},
        {"flushes_total", "Flushes of a table", (double)atomic_load(&lsm->counters.flushes)},
        {"compactions_total", "Compactions of a store", (double)atomic_load(&lsm->counters.compactions)},
        {"splits_total", "Splits of a region", (double)atomic_load(&lsm->counters.splits)},
        {"written_bytes_total", "Bytes written to store files",
         (double)atomic_load(&lsm->pool.bytes_written)},
        {"log_syncs_total", "Syncs of the write-ahead log", (double)wal_sync_count(lsm->wal)},
        {"write_stalls_total", "Times that a writer waited for a flush", (double)totals->stalls},
    };
    out->metrics = arena_alloc(arena, sizeof metrics);
    if (out->metrics) {
        memcpy(out->metrics, metrics, sizeof metrics);
        out->metric_count = COUNT_OF(metrics);
    }
}

int lsm_status(struct store *store, struct arena *arena, struct store_status *out, struct call *call)
{
    struct lsm *lsm = lsm_of(store);
    const struct disk *disk = &lsm->disk;
    char id[17];
    (void)snprintf(id, sizeof id, "%016" PRIx64, lsm->id);
    *out = (struct store_status){
        .address = disk->path,
        .id = arena_text(arena, slice_of(id)),
        .version = CELLFS_VERSION,
        .failure = atomic_load(&disk->failed) ? disk->failure.message : NULL,
        .servers = ARENA_NEW(arena, struct server_info, 1),
        .server_count = 1,
    };
    struct totals totals = {0};
    const int rc = count_totals(lsm, &totals, &call->error);
    task_list(lsm, arena, out);
    list_metrics(lsm, &totals, arena, out);
    if (out->servers)
        out->servers[0] = (struct server_info){SERVER_NAME, totals.regions, true};
    return rc < 0 ? rc : arena_check(arena, &call->error);
}
