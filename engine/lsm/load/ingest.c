#include "engine/lsm/load/ingest.h"

#include "engine/lsm/background/compact.h"
#include "engine/lsm/background/flush.h"
#include "engine/lsm/load/stamp.h"
#include "engine/lsm/merge/write_merged.h"
#include "engine/lsm/state/catalog_commit.h"
#include "engine/lsm/write/apply.h"

struct job {
    struct lsm *lsm;
    const struct ingestion *ingestion;
    struct table *table; /* A private copy of the table, with the runs so far and memstores of its own. */
    int64_t now;
    struct buffer runs; /* The runs to add, oldest first, each with a reference. */
    struct arena arena;
    struct loan loan; /* Memory borrowed from the budget for the private memstore. */
    struct call *call;
};

/* Adds the run to `job->runs`. It consumes the reference to the run's file, even on failure. */
static int keep_run(struct job *job, const struct run *run)
{
    buffer_add(&job->runs, slice_at(run, sizeof *run));
    if (job->runs.failed)
        file_unref(run->file);
    return buffer_check(&job->runs, &job->call->error);
}

/* ---- Adding a file unchanged ---- */

static bool can_go_in_as_it_is(const struct job *job, const struct run *run,
                               const struct family_schema *loaded_under)
{
    const struct family_schema *family = table_family_by_id(job->table, run->family_id)->schema;
    const bool expiring = run->file->meta.expiring > 0;
    if (job->ingestion->load->timestamped && family->versions < loaded_under->versions)
        return false;
    /* Under MIN_VERSIONS, a version that expired before the load must not count against older ones. */
    if (job->ingestion->load->timestamped && expiring && family->min_versions > 0)
        return false;
    for (const struct region *region = job->table->regions;
         region < job->table->regions + job->table->region_count; region++) {
        for (const struct run *older = region->runs; older < region->runs + region->run_count; older++) {
            if (older->family_id != run->family_id ||
                key_range_is_empty(key_range_intersect(older->range, run->range)))
                continue;
            if (expiring || older->file->meta.expiring > 0 ||
                (!job->ingestion->load->timestamped && older->file->meta.newest >= job->now))
                return false;
        }
    }
    return true;
}

static int take_as_it_is(struct job *job, const struct run *run)
{
    struct file_meta *meta = &run->file->meta; /* No other thread can see the file yet, so this is safe. */
    if (!job->ingestion->load->timestamped) {
        meta->shift = meta->newest = job->now;
        meta->mean_expiry = time_after(meta->mean_expiry, job->now);
    }
    meta->written_at = job->now;
    file_ref(run->file);
    return keep_run(job, run);
}

/* ---- Putting a file's cells one by one ---- */

/* Replaces the private table by a copy with an empty memstore for the family, and adds `run` unless NULL. */
static int renew_table(struct job *job, uint64_t family_id, const struct run *run)
{
    struct error *err = &job->call->error;
    struct table *table = table_copy(job->table);
    if (!table)
        return error_no_memory(err);
    struct family *family = table_family_by_id(table, family_id);
    memstore_unref(family->active);
    family->active = NULL;
    int rc = lsm_init_families(job->lsm, table, err);
    if (rc == 0 && run)
        rc = table_add_run(table, run, err);
    table_seal(table);
    table_unref(job->table);
    job->table = table;
    return MIN(rc, 0);
}

static int spill_memstore(struct job *job, uint64_t family_id)
{
    const struct family *family = table_family_by_id(job->table, family_id);
    struct run run;
    int rc = write_merged_memstore(&job->lsm->pool, family->schema, family->active, UINT64_MAX, job->now,
                                   job->now, false, &job->arena, &run, job->call);
    run.family_id = family_id;
    if (rc == 0 && run.file)
        rc = keep_run(job, &run);
    return rc < 0 ? rc : renew_table(job, family_id, run.file ? &run : NULL);
}

/* Deletes the older versions of a column that would show again once `version` has expired. */
static int delete_outliving(const struct target *target, struct slice qualifier,
                            const struct version *version, struct error *err)
{
    struct cell_history history;
    int rc = history_read(&history, target, qualifier, HISTORY_ALL, false, err);
    int64_t floor = NO_FLOOR;
    for (size_t i = 0; rc == 0 && i < history.count; i++)
        if (history.versions[i].timestamp < version->timestamp &&
            history.versions[i].expires > version->expires)
            floor = MAX(floor, history.versions[i].timestamp);
    history_close(&history);
    return rc < 0 || floor == NO_FLOOR ? rc : apply_delete(target, &qualifier, floor, err);
}

static struct target target_of(struct job *job, struct transaction *transaction, const struct merge *loaded,
                               uint64_t family_id)
{
    return (struct target){transaction, job->table, table_family_by_id(job->table, family_id), loaded->row,
                           key_hash(loaded->row)};
}

static int put_version(struct job *job, struct transaction *transaction, const struct merge *loaded,
                       uint64_t family_id)
{
    struct error *err = &job->call->error;
    const struct target target = target_of(job, transaction, loaded, family_id);
    struct version version = loaded->version;
    if (!job->ingestion->load->timestamped) {
        version.timestamp = NEVER;
        version.expires = time_after(version.expires, job->now);
    }
    struct arena arena = {0};
    int rc = merge_value(loaded, &arena, &version.value, err);
    if (rc == 0)
        rc = apply_put(&target, loaded->qualifier, &version, NULL, err);
    arena_free(&arena);
    /* With VERSIONS=1, the put has already hidden the older version for good. */
    if (rc == 0 && job->ingestion->load->expiry_is_final && target.family->schema->versions > 1)
        rc = delete_outliving(&target, loaded->qualifier, &version, err);
    return rc;
}

/* Puts the next version of the current column. After the last one, it applies the floor with which a
 * synchronizing import deletes the column, if there is one, and moves to the next column. */
static int put_next(struct job *job, struct transaction *transaction, struct merge *loaded,
                    uint64_t family_id)
{
    struct error *err = &job->call->error;
    const int rc = merge_next_version(loaded, err);
    if (rc != 0)
        return rc < 0 ? rc : put_version(job, transaction, loaded, family_id);
    if (loaded->floor != NO_FLOOR) {
        const struct target target = target_of(job, transaction, loaded, family_id);
        const int deleted = apply_delete(&target, &loaded->qualifier, loaded->floor, err);
        if (deleted < 0)
            return deleted;
    }
    return merge_next_column(loaded, err);
}

/* Returns true if the private memstore may stay in memory. A small one always may, or each cell would get a
 * file of its own once the memory budget is spent. */
static bool may_keep(struct job *job, size_t bytes)
{
    const size_t most = job->lsm->memory_bytes / 4;
    return bytes < most &&
           (bytes == job->loan.bytes || loan_try(&job->loan, bytes) || bytes < MIN(most / 8, MIB));
}

static int put_row(struct job *job, struct transaction *transaction, struct merge *loaded, uint64_t family_id)
{
    int rc = merge_seek_column(loaded, slice_of(""), &job->call->error);
    while (rc == 0 && loaded->has_column) {
        rc = put_next(job, transaction, loaded, family_id);
        merge_release(loaded);
        const struct memstore *active = table_family_by_id(job->table, family_id)->active;
        if (rc == 0 && !may_keep(job, memstore_bytes(active)))
            rc = spill_memstore(job, family_id);
        if (rc == 0)
            rc = call_check_cancelled(job->call);
    }
    return rc;
}

static int put_file(struct job *job, const struct run *run)
{
    struct error *err = &job->call->error;
    struct transaction transaction = {.lsm = job->lsm, .now = job->now, .allowance = SIZE_MAX};
    struct merge loaded;
    int rc = merge_open_raw(&loaded, run, err);
    if (rc == 0)
        rc = renew_table(job, run->family_id, NULL);
    while (rc == 0 && loaded.has_row) {
        rc = put_row(job, &transaction, &loaded, run->family_id);
        if (rc == 0)
            rc = merge_next_row(&loaded, err);
    }
    merge_close(&loaded);
    return rc < 0 ? rc : spill_memstore(job, run->family_id);
}

/* ---- The commit ---- */

static int take_run(struct job *job, const struct run *run, const struct family_schema *loaded_under)
{
    const struct load *load = job->ingestion->load;
    if (can_go_in_as_it_is(job, run, loaded_under))
        return take_as_it_is(job, run);
    if (load->timestamped || table_family_by_id(job->table, run->family_id)->schema->min_versions > 0)
        return put_file(job, run);
    const struct table_view view = {job->table, UINT64_MAX, job->now};
    struct run stamped;
    const int rc = stamp_run(job->lsm, &view, run, load->expiry_is_final, &job->arena, &stamped, job->call);
    stamped.family_id = run->family_id;
    return rc < 0 ? rc : keep_run(job, &stamped);
}

static int install(UNUSED struct lsm *lsm, struct catalog *edited, const void *context, struct error *err)
{
    const struct job *job = context;
    struct table *table = catalog_table_by_id(edited, job->table->id);
    int rc = job->runs.len == 0 ? COMMIT_NOTHING : catalog_edit(edited, &table, err);
    for (size_t i = 0; rc == 0 && i < BUFFER_COUNT(&job->runs, struct run); i++) {
        const struct run *run = &BUFFER_ITEMS(&job->runs, struct run)[i];
        table_family_by_id(table, run->family_id)->gap_generation++;
        rc = table_add_run(table, run, err);
    }
    return rc;
}

static int refuse_changed(const struct table *table, struct error *err)
{
    return error_set(err, -ESTALE, "table %s was replaced, or lost a family, during the import",
                     table_shown_name(table->name));
}

int ingest_files(struct lsm *lsm, const struct ingestion *ingestion, struct call *call)
{
    struct job *job = &(struct job){.lsm = lsm, .ingestion = ingestion, .call = call};
    job->table = lsm_hold_table_by_id(job->lsm, ingestion->table->id);
    job->now = lsm_now(job->lsm);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < ingestion->table->family_count; i++)
        if (ingestion->runs[i].file && !table_family_by_id(job->table, ingestion->runs[i].family_id))
            rc = refuse_changed(job->table, &job->call->error);
    for (size_t i = 0; rc == 0 && i < ingestion->table->family_count; i++) {
        const struct run *run = &ingestion->runs[i];
        if (run->file)
            rc = take_run(job, run, ingestion->table->families[i].schema);
    }
    if (rc == 0)
        rc = lsm_commit_for_call(job->lsm, install, job, job->call);
    for (size_t i = 0; i < BUFFER_COUNT(&job->runs, struct run); i++)
        file_unref(BUFFER_ITEMS(&job->runs, struct run)[i].file);
    table_unref(job->table);
    buffer_free(&job->runs);
    arena_free(&job->arena);
    loan_end(&job->loan);
    atomic_fetch_add(&job->lsm->counters.imports, 1);
    return rc;
}

int ingest_prepare(struct lsm *lsm, struct table *table, uint64_t table_id, struct table_lock *table_lock,
                   struct call *call)
{
    int rc = table->id == table_id ? table_check_writable(table, &call->error)
                                   : refuse_changed(table, &call->error);
    const bool has_backlog = table_backlog(table) > 0;
    table_unref(table);
    /* Compact here if there is a backlog. A load holds the table's lock, so a series of loads would lock the
     * compactor out. */
    if (rc == 0 && has_backlog) {
        rc = compact_table(lsm, &(struct compaction_request){.table_id = table_id, .kind = COMPACTION_DUE},
                           call);
        rc = MIN(rc, 0);
    }
    /* The memstores must be flushed, since the load has to be newer than they are. The first flush does most
     * of that before writers are blocked. */
    if (rc == 0)
        rc = flush_table(lsm, table_id, call);
    table_lock_block_writers(lsm, table_lock);
    if (rc == 0)
        rc = flush_table(lsm, table_id, call);
    if (rc == 0)
        rc = lsm_detach_backup(lsm, &call->error);
    return rc;
}
