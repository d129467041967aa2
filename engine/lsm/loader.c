#include "engine/lsm/loader.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/lsm/claim.h"
#include "engine/lsm/commit.h"
#include "engine/lsm/ingest.h"
#include "engine/lsm/room.h"
#include "engine/lsm/sorter.h"

/* After so many bytes a loader looks at the memory that all loaders hold, and at the disk. */
#define ACCOUNTING_BYTES (256 * KIB)

struct lsm_loader {
    struct loader loader;
    struct lsm *lsm;
    struct table *table; /* its schema and ids, without the data, which would otherwise stay pinned */
    struct load load;
    struct task task;
    struct sorter **sorters; /* one for each family, made when it is first needed */
    size_t unaccounted_bytes;
    size_t accounted_bytes;
    struct load_report report;
};

static struct lsm_loader *self_of(struct loader *loader)
{
    return CONTAINER_OF(loader, struct lsm_loader, loader);
}

/* ---- Memory ---- */

static void account(struct lsm_loader *self)
{
    size_t bytes = 0;
    for (size_t i = 0; i < self->table->family_count; i++)
        bytes += self->sorters[i] ? sorter_bytes(self->sorters[i]) : 0;
    atomic_fetch_add(&self->lsm->pages.held_bytes, bytes - self->accounted_bytes);
    atomic_fetch_add(&self->lsm->loader_bytes, bytes - self->accounted_bytes);
    self->accounted_bytes = bytes;
    self->unaccounted_bytes = 0;
}

/* All loaders together get three eighths of the memory: what memstores and the least cache leave. */
static int keep_within_bounds(struct lsm_loader *self, struct call *call)
{
    struct lsm *lsm = self->lsm;
    account(self);
    const size_t share = lsm->memory_bytes / 8 * 3;
    const bool spills = atomic_load(&lsm->loader_bytes) > share && self->accounted_bytes >= share / 16;
    int rc = 0;
    for (size_t i = 0; spills && rc == 0 && i < self->table->family_count; i++)
        rc = self->sorters[i] ? sorter_spill(self->sorters[i], call) : 0;
    account(self);
    cache_trim(&lsm->pool.cache);
    if (rc == 0)
        rc = room_on_disk(lsm, &call->error);
    return rc < 0 ? rc : call_check_cancelled(call);
}

/* ---- Adding ---- */

static bool has_expired(const struct lsm_loader *self, const struct family_schema *family,
                        const struct cell *cell)
{
    const int64_t now = self->task.info.started_at;
    return self->load.timestamped &&
           (cell->expires <= now ||
            (family->min_versions == 0 && time_after(cell->timestamp, family->ttl_ms) <= now));
}

static int add_cells(struct lsm_loader *self, const struct family *family, struct slice key,
                     const struct cell *cells, size_t count, struct call *call)
{
    struct sorter **sorter = &self->sorters[family - self->table->families];
    if (!*sorter)
        *sorter = sorter_new(&self->lsm->pool, family->schema, self->load.timestamped,
                             self->load.timestamped ? self->task.info.started_at : 0,
                             self->load.ttl_ms == 0 ? NEVER : self->load.ttl_ms);
    return *sorter ? sorter_add(*sorter, key, cells, count, call) : error_no_memory(&call->error);
}

static int lsm_loader_add(struct loader *loader, const struct row *row, struct call *call)
{
    struct lsm_loader *self = self_of(loader);
    int rc = call_may_wait(call);
    for (size_t first = 0, end = 0; rc == 0 && first < row->count; first = end) {
        struct family *family;
        rc = table_need_family(self->table, row->cells[first].family, &family, &call->error);
        while (rc == 0 && end < row->count && slice_equal(row->cells[end].family, row->cells[first].family) &&
               !has_expired(self, family->schema, &row->cells[end])) {
            self->unaccounted_bytes +=
                sizeof(uint64_t) + row->cells[end].qualifier.len + row->cells[end].value.len;
            end++;
        }
        if (end > first) {
            self->unaccounted_bytes += row->key.len;
            rc = add_cells(self, family, row->key, &row->cells[first], end - first, call);
        } else {
            self->report.expired_cells++;
            end++;
        }
    }
    if (rc == 0 && self->unaccounted_bytes >= MIN(ACCOUNTING_BYTES, self->lsm->memory_bytes / 16))
        rc = keep_within_bounds(self, call);
    return rc;
}

/* ---- The end, and the beginning ---- */

static void follow_rename(struct lsm_loader *self)
{
    struct table *table = lsm_hold_table_by_id(self->lsm, self->table->id);
    if (table)
        (void)snprintf(self->loader.table.full, sizeof self->loader.table.full, "%s", table->name);
    table_unref(table);
}

static int lsm_loader_commit(struct loader *loader, struct load_report *report, struct call *call)
{
    struct lsm_loader *self = self_of(loader);
    const size_t count = self->table->family_count;
    int rc = call_may_wait(call);
    if (rc < 0)
        return rc;
    struct run *runs = calloc(count, sizeof *runs);
    if (!runs)
        return error_no_memory(&call->error);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = self->sorters[i] ? sorter_finish(self->sorters[i], &runs[i], call) : 0;
        runs[i].family_id = self->table->families[i].id;
    }
    account(self);
    follow_rename(self);
    if (rc == 0)
        rc = ingest(self->lsm,
                    &(struct ingestion){loader->table.full, self->table, runs, self->load.timestamped}, call);
    for (size_t i = 0; i < count; i++)
        file_unref(runs[i].file);
    free(runs);
    *report = self->report;
    return rc;
}

static void lsm_loader_close(struct loader *loader)
{
    struct lsm_loader *self = self_of(loader);
    for (size_t i = 0; i < self->table->family_count; i++) {
        sorter_free(self->sorters[i]);
        self->sorters[i] = NULL;
    }
    account(self);
    task_end(self->lsm, &self->task);
    table_unref(self->table);
    free(self);
}

static int copy_outline(struct lsm *lsm, const char *name, struct table **outline, struct error *err)
{
    struct table *table;
    int rc = lsm_hold_table(lsm, name, &table, err);
    if (rc < 0)
        return rc;
    rc = table_check_writable(table, err);
    *outline = rc == 0 ? table_copy(table) : NULL;
    table_unref(table);
    if (!*outline)
        return rc < 0 ? rc : error_no_memory(err);
    table_drop_memstores(*outline);
    (*outline)->region_count = 0;
    return 0;
}

int lsm_load(struct store *store, const char *table, const struct load *load, struct loader **out,
             struct call *call)
{
    static const struct loader_ops ops = {lsm_loader_add, lsm_loader_commit, lsm_loader_close};
    struct lsm *lsm = lsm_of(store);
    struct table *outline = NULL;
    int rc = disk_check_writable(&lsm->pool.disk, &call->error);
    if (rc == 0)
        rc = room_on_disk(lsm, &call->error);
    if (rc == 0)
        rc = copy_outline(lsm, table, &outline, &call->error);
    if (rc != 0)
        return rc;
    struct sorter **sorters = ARENA_NEW(&outline->arena, struct sorter *, outline->family_count);
    struct lsm_loader *self = sorters ? malloc(sizeof *self) : NULL;
    if (!self) {
        table_unref(outline);
        return error_no_memory(&call->error);
    }
    *self = (struct lsm_loader){
        .loader.ops = &ops, .lsm = lsm, .table = outline, .load = *load, .sorters = sorters};
    task_begin(lsm, &self->task, "import", outline->name);
    *out = &self->loader;
    return 0;
}
