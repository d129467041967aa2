/* Describes the store's namespaces, tables, regions and snapshots, and reports its status. */
#include <inttypes.h>
#include <stdio.h>
#include <utlist.h>

#include "engine/lsm/background/flush.h"
#include "engine/lsm/catalog/compaction_policy.h"
#include "engine/lsm/state/ops.h"

#define SERVER_NAME "local"

int lsm_namespaces(struct store *store, struct arena *arena, struct namespace_info **out, size_t *count,
                   struct call *call)
{
    struct lsm *lsm = lsm_of(store);
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const struct catalog *catalog = lsm_catalog(lsm);
    *count = catalog->namespace_count;
    *out = ARENA_NEW(arena, struct namespace_info, *count);
    int rc = arena_check(arena, &call->error);
    for (size_t i = 0; rc == 0 && i < *count; i++)
        rc = namespace_copy(&(*out)[i], &catalog->namespaces[i], arena, &call->error);
    epoch_leave(pass);
    return rc;
}

int lsm_tables(struct store *store, const char *namespace, struct arena *arena, const char ***out,
               size_t *count, struct call *call)
{
    struct lsm *lsm = lsm_of(store);
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const struct catalog *catalog = lsm_catalog(lsm);
    const int rc = namespace ? catalog_need_namespace(catalog, slice_of(namespace), &call->error) : 0;
    *count = 0;
    *out = ARENA_NEW(arena, const char *, catalog->tables.count);
    for (size_t i = 0; *out && i < catalog->tables.count; i++) {
        const char *name = catalog->tables.items[i]->name;
        if (!namespace || slice_is(table_namespace(name), namespace))
            (*out)[(*count)++] = arena_text(arena, slice_of(name));
    }
    epoch_leave(pass);
    return rc < 0 ? rc : arena_check(arena, &call->error);
}

/* A flush or a compaction counts as a change, since the files do not record when their cells arrived. */
static int64_t last_change(struct lsm *lsm, const struct table *table)
{
    for (size_t i = 0; i < table->family_count; i++)
        if (table->families[i].frozen || table->families[i].active->first_sequence != 0)
            return lsm_now(lsm);
    int64_t changed_at = table->created_at;
    for (size_t i = 0; i < table->region_count; i++)
        for (size_t j = 0; j < table->regions[i].run_count; j++)
            changed_at = MAX(changed_at, table->regions[i].runs[j].file->meta.written_at);
    return changed_at;
}

int lsm_describe(struct store *store, const char *table, struct arena *arena, struct table_info *out,
                 struct call *call)
{
    struct table *held;
    int rc = lsm_hold_table(lsm_of(store), table, &held, &call->error);
    if (rc < 0)
        return rc;
    *out = (struct table_info){.enabled = held->enabled,
                               .created_at = held->created_at,
                               .changed_at = last_change(lsm_of(store), held),
                               .valid_ms = NEVER};
    rc = schema_copy(&out->schema, &held->schema, arena, &call->error);
    table_unref(held);
    return rc;
}

static struct region_info describe_region(const struct table *table, const struct region *region,
                                          struct arena *arena)
{
    struct region_info info = {
        .name = arena_text(arena, slice_of(region_name(region).text)),
        .id = region->id,
        .range = key_range_copy(region->range, arena),
        .files = region->run_count,
        .server = SERVER_NAME,
    };
    for (const struct family *family = table->families; family < table->families + table->family_count;
         family++) {
        info.file_bytes += region_store_size(region, family->id).bytes;
        info.memstore_bytes += memstore_bytes_in(family->active, region->range) +
                               memstore_bytes_in(family->frozen, region->range);
    }
    return info;
}

int lsm_regions(struct store *store, const char *table, struct arena *arena, struct region_info **out,
                size_t *count, struct call *call)
{
    struct table *held;
    const int rc = lsm_hold_table(lsm_of(store), table, &held, &call->error);
    if (rc < 0)
        return rc;
    *count = held->region_count;
    *out = ARENA_NEW(arena, struct region_info, *count);
    for (size_t i = 0; *out && i < *count; i++)
        (*out)[i] = describe_region(held, &held->regions[i], arena);
    table_unref(held);
    return arena_check(arena, &call->error);
}

int lsm_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out, size_t *count,
                  struct call *call)
{
    struct lsm *lsm = lsm_of(store);
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const struct table_list *snapshots = &lsm_catalog(lsm)->snapshots;
    *count = snapshots->count;
    *out = ARENA_NEW(arena, struct snapshot_info, *count);
    for (size_t i = 0; *out && i < *count; i++) {
        const struct table *snapshot = snapshots->items[i];
        (*out)[i] = (struct snapshot_info){arena_text(arena, slice_of(snapshot->snapshot)),
                                           arena_text(arena, slice_of(snapshot->name)), snapshot->created_at};
    }
    epoch_leave(pass);
    return arena_check(arena, &call->error);
}

int lsm_space(struct store *store, struct statvfs *out, struct call *call)
{
    return disk_space(&lsm_of(store)->disk, out, &call->error);
}

/* ---- Status and metrics ---- */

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

static void list_tasks(struct lsm *lsm, struct arena *arena, struct store_status *out)
{
    const struct task *task;
    size_t count;
    pthread_mutex_lock(&lsm->tasks.lock);
    DL_COUNT(lsm->tasks.list, task, count);
    out->tasks = ARENA_NEW(arena, struct task_info, count);
    for (task = lsm->tasks.list; out->tasks && task; task = task->next)
        out->tasks[out->task_count++] = (struct task_info){
            task->info.kind, arena_text(arena, slice_of(task->info.table)), task->info.started_at};
    pthread_mutex_unlock(&lsm->tasks.lock);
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
    list_tasks(lsm, arena, out);
    list_metrics(lsm, &totals, arena, out);
    if (out->servers)
        out->servers[0] = (struct server_info){SERVER_NAME, totals.regions, true};
    return rc < 0 ? rc : arena_check(arena, &call->error);
}
