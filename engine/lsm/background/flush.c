#include "engine/lsm/background/flush.h"

#include "engine/lsm/merge/write_merged.h"
#include "engine/lsm/state/catalog_commit.h"
#include "engine/lsm/state/task.h"

#define FLUSH_AGE_MS (10 * 60 * 1000)
#define LEAST_LOG_LIMIT MIB
#define LEAST_IDLE_FLUSH_BYTES MIB

/* ---- What is due ---- */

/* A table is due if it meets any one of these criteria. */
struct criteria {
    uint64_t table_id; /* 0 matches no table. */
    size_t least_bytes;
    uint64_t holds_record_before;
    int64_t written_before;
    bool by_own_size;
};

static bool log_is_long(const struct lsm *lsm)
{
    return wal_bytes(lsm->wal) > MAX(lsm->memory_bytes, LEAST_LOG_LIMIT);
}

static bool retired_are_in_the_way_locked(const struct lsm *lsm)
{
    const size_t bytes = lsm_memstore_bytes_locked(lsm);
    return bytes > lsm->pressure.unflushed_bytes && bytes >= lsm->pressure.memstore_limit / 4 * 3;
}

bool flush_is_urgent_locked(const struct lsm *lsm, const struct table *table)
{
    return lsm->pressure.unflushed_bytes >= lsm->pressure.memstore_limit / 2 ||
           retired_are_in_the_way_locked(lsm) || table_active_bytes(table) >= table->schema.flush_bytes ||
           log_is_long(lsm);
}

static struct criteria due_criteria_locked(struct lsm *lsm)
{
    struct criteria due = {
        .least_bytes = SIZE_MAX, .written_before = lsm_now(lsm) - FLUSH_AGE_MS, .by_own_size = true};
    const struct table_list *tables = &lsm_catalog(lsm)->tables;
    size_t active_bytes = 0;
    size_t active_tables = 0;
    uint64_t first = wal_last(lsm->wal);
    for (size_t i = 0; i < tables->count; i++) {
        active_bytes += table_active_bytes(tables->items[i]);
        active_tables += table_active_bytes(tables->items[i]) > 0;
        first = MIN(first, table_first_sequence(tables->items[i]));
    }
    if (active_tables > 0 && lsm->pressure.unflushed_bytes >= lsm->pressure.memstore_limit / 2)
        /* Flush the tables of at least average size, which free the most memory for each new file. */
        due.least_bytes = active_bytes / active_tables;
    if (log_is_long(lsm))
        due.holds_record_before = first + (wal_last(lsm->wal) - first) / 2 + 1;
    if (lsm->pressure.short_of_disk)
        due.least_bytes = 1;
    return due;
}

static bool has_frozen(const struct table *table)
{
    for (size_t i = 0; i < table->family_count; i++)
        if (table->families[i].frozen)
            return true;
    return false;
}

static bool is_due(const struct table *table, const struct criteria *criteria)
{
    const size_t bytes = table_active_bytes(table);
    if (bytes == 0)
        return false;
    for (size_t i = 0; i < table->family_count; i++) {
        const struct memstore *active = table->families[i].active;
        if (atomic_load(&active->first_sequence) != 0 &&
            atomic_load(&active->first_written_at) < criteria->written_before)
            return true;
    }
    return table->id == criteria->table_id || bytes >= criteria->least_bytes ||
           (criteria->by_own_size && bytes >= table->schema.flush_bytes) ||
           table_first_sequence(table) < criteria->holds_record_before;
}

size_t flush_count_due_locked(struct lsm *lsm)
{
    const struct criteria due = due_criteria_locked(lsm);
    const struct table_list *tables = &lsm_catalog(lsm)->tables;
    size_t count = 0;
    for (size_t i = 0; i < tables->count; i++)
        count += has_frozen(tables->items[i]) || is_due(tables->items[i], &due);
    return count;
}

/* ---- Freezing ---- */

static int freeze(struct lsm *lsm, struct catalog *edited, const void *criteria, struct error *err)
{
    int rc = COMMIT_NOTHING;
    for (size_t i = 0; i < edited->tables.count; i++) {
        struct table *table = edited->tables.items[i];
        if (!is_due(table, criteria))
            continue;
        rc = catalog_edit(edited, &table, err);
        if (rc < 0)
            return rc;
        /* Freeze every family, even an empty one, since it may be written to before this catalog is
         * published. */
        for (size_t j = 0; j < table->family_count; j++) {
            table->families[j].frozen = table->families[j].active;
            table->families[j].active = NULL;
        }
        rc = lsm_init_families(lsm, table, err);
        if (rc < 0)
            return rc;
        rc = COMMIT_IN_MEMORY;
    }
    return rc;
}

/* ---- Writing ---- */

/* The frozen memstores of one table, and the files made of them. */
struct output {
    struct table *table;
    struct run *runs; /* One for each family. A run's file may be NULL. */
};

struct flush {
    struct output *outputs;
    size_t count;
    struct arena arena;
};

static int hold_frozen_tables(struct lsm *lsm, struct flush *flush, struct error *err)
{
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const struct table_list *tables = &lsm_catalog(lsm)->tables;
    flush->outputs = ARENA_NEW(&flush->arena, struct output, tables->count);
    for (size_t i = 0; flush->outputs && i < tables->count; i++) {
        struct table *table = tables->items[i];
        struct run *runs =
            has_frozen(table) ? ARENA_NEW(&flush->arena, struct run, table->family_count) : NULL;
        if (runs) {
            table_ref(table);
            flush->outputs[flush->count++] = (struct output){table, runs};
        }
    }
    epoch_leave(pass);
    return arena_check(&flush->arena, err);
}

static int write_table(struct lsm *lsm, const struct output *output, struct arena *arena, struct call *call)
{
    const struct table *table = output->table;
    struct task task;
    task_begin(lsm, &task, "flush", table->name);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < table->family_count; i++) {
        const struct family *family = &table->families[i];
        const bool first_file = family->files_newest < 0;
        if (memstore_bytes(family->frozen) > 0)
            rc = write_merged_memstore(&lsm->pool, family->schema, family->frozen, UINT64_MAX,
                                       task.info.started_at, store_clock_purge_time(&lsm->clock), first_file,
                                       arena, &output->runs[i], call);
        output->runs[i].family_id = family->id;
    }
    task_end(lsm, &task);
    return rc;
}

static int install_table(struct catalog *edited, const struct output *output, struct error *err)
{
    struct table *table = catalog_table_by_id(edited, output->table->id);
    int rc = table ? catalog_edit(edited, &table, err) : 0;
    for (size_t i = 0; rc >= 0 && table && i < output->table->family_count; i++) {
        struct family *family = table_family_by_id(table, output->runs[i].family_id);
        if (!family || !family->frozen)
            continue;
        table->flushed_sequence = MAX(table->flushed_sequence, family->frozen->last_sequence);
        memstore_unref(family->frozen);
        family->frozen = NULL;
        if (output->runs[i].file)
            rc = table_add_run(table, &output->runs[i], err);
    }
    return MIN(rc, 0);
}

static int install(UNUSED struct lsm *lsm, struct catalog *edited, const void *context, struct error *err)
{
    const struct flush *flush = context;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < flush->count; i++)
        rc = install_table(edited, &flush->outputs[i], err);
    return rc;
}

/* Writes and commits the frozen memstores. Returns 1, or 0 if there were none. */
static int write_frozen(struct lsm *lsm, struct call *call)
{
    struct flush flush = {0};
    int rc = hold_frozen_tables(lsm, &flush, &call->error);
    for (size_t i = 0; rc == 0 && i < flush.count; i++)
        rc = write_table(lsm, &flush.outputs[i], &flush.arena, call);
    if (rc == 0 && flush.count > 0)
        rc = lsm_commit(lsm, install, &flush, &call->error);
    if (rc == 0)
        atomic_fetch_add(&lsm->counters.flushes, flush.count);
    for (size_t i = 0; i < flush.count; i++) {
        for (size_t j = 0; j < flush.outputs[i].table->family_count; j++)
            file_unref(flush.outputs[i].runs[j].file);
        table_unref(flush.outputs[i].table);
    }
    arena_free(&flush.arena);
    return rc < 0 ? rc : flush.count > 0;
}

/* Spills all retired memstores, or just enough to make room for writers. A failure costs only memory. */
static void spill_retired(struct lsm *lsm, bool all)
{
    /* Wait for any flush, which briefly holds the memstores that it retires. */
    pthread_mutex_lock(&lsm->background.flush_lock);
    pthread_mutex_lock(&lsm->writer.lock);
    for (int rc = 1; rc != 0 && (all ? atomic_load(&lsm->memstores.retired_bytes) > 0
                                     : retired_are_in_the_way_locked(lsm));) {
        pthread_mutex_unlock(&lsm->writer.lock);
        struct error error;
        rc = retired_spill_oldest(&lsm->memstores, &lsm->disk, lsm_new_id(lsm), &error);
        if (rc < 0)
            error_log_add(lsm->errors, "spilling the memstore of a paused scan", error.message);
        pthread_mutex_lock(&lsm->writer.lock);
        pthread_cond_broadcast(&lsm->writer.progress);
    }
    pthread_mutex_unlock(&lsm->writer.lock);
    pthread_mutex_unlock(&lsm->background.flush_lock);
}

/* Flushes the tables that meet the criteria or, if `criteria` is NULL, those that are due. */
static int flush_by(struct lsm *lsm, const struct criteria *criteria, struct call *call)
{
    pthread_mutex_lock(&lsm->background.flush_lock);
    int rc = write_frozen(lsm, call); /* First finish what a failed flush has left frozen. */
    const bool had_leftovers = rc > 0;

    pthread_mutex_lock(&lsm->writer.lock);
    const struct criteria chosen = criteria ? *criteria : due_criteria_locked(lsm);
    lsm->pressure.short_of_disk = lsm->pressure.short_of_disk && criteria;
    pthread_mutex_unlock(&lsm->writer.lock);
    if (rc >= 0)
        rc = lsm_commit(lsm, freeze, &chosen, &call->error);
    if (rc == 0)
        rc = write_frozen(lsm, call);

    pthread_mutex_lock(&lsm->writer.lock);
    lsm->pressure.flush_failure.code = 0;
    if (rc < 0 && rc != -EINTR)
        lsm->pressure.flush_failure = call->error;
    if (rc < 0 && criteria)
        worker_wake_locked(lsm, WORKER_FLUSHER);
    pthread_cond_broadcast(&lsm->writer.progress);
    pthread_mutex_unlock(&lsm->writer.lock);
    pthread_mutex_unlock(&lsm->background.flush_lock);
    return rc < 0 ? rc : rc > 0 || had_leftovers;
}

int flush_what_is_due(struct lsm *lsm, struct call *call)
{
    spill_retired(lsm, false);
    return flush_by(lsm, NULL, call);
}

int flush_to_free_memory(struct lsm *lsm, struct call *call)
{
    const int rc = flush_by(lsm, &(struct criteria){.least_bytes = LEAST_IDLE_FLUSH_BYTES}, call);
    spill_retired(lsm, true);
    return rc;
}

int flush_table(struct lsm *lsm, uint64_t table_id, struct call *call)
{
    const struct criteria criteria = {.table_id = table_id, .least_bytes = table_id == 0 ? 1 : SIZE_MAX};
    const int rc = flush_by(lsm, &criteria, call);
    return MIN(rc, 0);
}
