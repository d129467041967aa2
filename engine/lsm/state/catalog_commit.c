#include "engine/lsm/state/catalog_commit.h"

#include "engine/lsm/catalog/compaction_policy.h"
#include "engine/lsm/catalog/manifest.h"

static uint64_t compaction_bytes_of(const struct table *table, const struct family *family)
{
    uint64_t most = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < table->region_count; i++) {
        /* A file that regions share is freed only when the last of them has been compacted. */
        const struct store_size size = region_store_size(&table->regions[i], family->id);
        most = MAX(most, MIN(size.file_bytes, 2 * MAX(size.bytes, table->schema.max_file_bytes)));
        total += size.bytes;
    }
    return MAX(most, MIN(total, most + COMPACTION_BATCH_BYTES));
}

static void count_memstore_locked(struct lsm *lsm, struct memstore *memstore)
{
    if (memstore) {
        lsm->unflushed_bytes += memstore_bytes(memstore);
        memstore->listed_in = lsm->catalog_count;
    }
}

void lsm_take_stock_locked(struct lsm *lsm)
{
    const struct table_list *tables = &lsm_catalog(lsm)->tables;
    lsm->unflushed_bytes = 0;
    lsm->compaction_bytes = 0;
    lsm->disk_credit = 0;
    lsm->catalog_count++;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = tables->items[i];
        for (size_t j = 0; j < table->family_count; j++) {
            count_memstore_locked(lsm, table->families[j].active);
            count_memstore_locked(lsm, table->families[j].frozen);
            lsm->compaction_bytes =
                MAX(lsm->compaction_bytes, compaction_bytes_of(table, &table->families[j]));
        }
    }
}

static int write_manifest(struct lsm *lsm, const struct catalog *draft, struct manifest *manifest,
                          struct error *err)
{
    pthread_mutex_lock(&lsm->write_lock);
    *manifest = (struct manifest){.id = lsm->id, .synced = wal_last(lsm->wal), .time = lsm_trusted_time(lsm)};
    manifest->first_needed = manifest->synced + 1;
    for (size_t i = 0; i < draft->tables.count; i++)
        manifest->first_needed = MIN(manifest->first_needed, table_first_sequence(draft->tables.items[i]));
    if (manifest->first_needed > manifest->synced)
        wal_seal(lsm->wal);
    pthread_mutex_unlock(&lsm->write_lock);

    /* The log goes first, or a power cut could keep this change and lose a write that came before it. */
    struct buffer bytes = {0};
    int rc = wal_sync(lsm->wal, manifest->synced, err);
    if (rc == 0)
        rc = manifest_encode(manifest, draft, atomic_load(&lsm->pool.next_number), &bytes, err);
    if (rc == 0)
        rc = manifest_install(&lsm->pool.disk, buffer_slice(&bytes), err);
    if (rc == 0)
        reserve_follow_manifest(&lsm->pool.disk, bytes.len);
    buffer_free(&bytes);
    return rc;
}

static int make_durable(struct lsm *lsm, const struct catalog *draft, struct error *err)
{
    struct manifest manifest;
    const int rc = write_manifest(lsm, draft, &manifest, err);
    if (rc == 0) {
        catalog_count_live_bytes(draft, lsm_catalog(lsm));
        wal_trim(lsm->wal, manifest.first_needed);
    } else if (err->reason == REASON_OUTCOME_UNKNOWN) {
        catalog_count_live_bytes(draft,
                                 NULL); /* the disk may have either manifest, so the files of both stay */
    }
    return rc;
}

static void retire_if_dropped_locked(const struct lsm *lsm, struct memstore *memstore)
{
    if (memstore_bytes(memstore) > 0 && memstore->listed_in != lsm->catalog_count)
        memstore_retire(memstore);
}

/* Returns the catalog that it replaces. */
static struct catalog *publish(struct lsm *lsm, struct catalog *draft, struct call *announced)
{
    pthread_mutex_lock(&lsm->write_lock);
    struct catalog *before = atomic_exchange(&lsm->catalog, draft);
    if (announced)
        announce_commit(announced, SIZE_MAX);
    lsm_take_stock_locked(lsm);
    for (size_t i = 0; i < before->tables.count; i++) {
        const struct table *table = before->tables.items[i];
        for (size_t j = 0; j < table->family_count; j++) {
            retire_if_dropped_locked(lsm, table->families[j].active);
            retire_if_dropped_locked(lsm, table->families[j].frozen);
        }
    }
    worker_wake_locked(lsm, WORKER_COMPACTOR);
    pthread_cond_broadcast(&lsm->progress);
    pthread_mutex_unlock(&lsm->write_lock);
    return before;
}

static int commit(struct lsm *lsm, catalog_edit_fn *edit, const void *context, struct call *announced,
                  struct error *err)
{
    pthread_mutex_lock(&lsm->commit_lock);
    struct catalog *draft = catalog_copy(lsm_catalog(lsm));
    int rc = draft ? disk_check_writable(&lsm->pool.disk, err) : error_no_memory(err);
    if (rc == 0)
        rc = edit(lsm, draft, context, err);
    if (rc == 0 || rc == COMMIT_IN_MEMORY)
        catalog_seal(draft);
    if (rc == 0)
        rc = make_durable(lsm, draft, err);
    const bool committed = rc == 0 || rc == COMMIT_IN_MEMORY;
    struct catalog *spent = committed ? publish(lsm, draft, announced) : draft;
    pthread_mutex_unlock(&lsm->commit_lock);

    if (committed)
        epoch_wait(&lsm->pool.epoch);
    catalog_free(spent);
    return MIN(rc, 0);
}

int lsm_commit(struct lsm *lsm, catalog_edit_fn *edit, const void *context, struct error *err)
{
    return commit(lsm, edit, context, NULL, err);
}

int lsm_commit_for_call(struct lsm *lsm, catalog_edit_fn *edit, const void *context, struct call *call)
{
    return commit(lsm, edit, context, call, &call->error);
}

int lsm_equip_table(struct lsm *lsm, struct table *table, struct error *err)
{
    for (struct family *family = table->families; family < table->families + table->family_count; family++) {
        if (family->id == 0)
            family->id = lsm_new_id(lsm);
        if (!family->active)
            family->active = memstore_new(&lsm->memstores);
        if (!family->gaps)
            family->gaps = gaps_new();
        if (!family->active || !family->gaps)
            return error_no_memory(err);
    }
    return 0;
}

int lsm_hold_table(struct lsm *lsm, const char *name, struct table **table, struct error *err)
{
    const struct epoch_pass pass = epoch_enter(&lsm->pool.epoch);
    const int rc = catalog_need_table(lsm_catalog(lsm), name, table, err);
    if (rc == 0)
        table_ref(*table);
    epoch_leave(pass);
    return rc;
}

struct table *lsm_hold_table_by_id(struct lsm *lsm, uint64_t id)
{
    const struct epoch_pass pass = epoch_enter(&lsm->pool.epoch);
    struct table *table = catalog_table_by_id(lsm_catalog(lsm), id);
    if (table)
        table_ref(table);
    epoch_leave(pass);
    return table;
}

int lsm_hold_files(struct lsm *lsm, uint64_t id, struct table **table, struct error *err)
{
    struct table *whole = lsm_hold_table_by_id(lsm, id);
    *table = table_copy(whole);
    if (*table) {
        table_drop_memstores(*table);
        table_seal(*table);
    }
    table_unref(whole);
    return *table ? 0 : error_no_memory(err);
}
