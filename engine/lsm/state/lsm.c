#include "engine/lsm/state/lsm.h"

int lsm_init_families(struct lsm *lsm, struct table *table, struct error *err)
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
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
    const int rc = catalog_need_table(lsm_catalog(lsm), name, table, err);
    if (rc == 0)
        table_ref(*table);
    epoch_leave(pass);
    return rc;
}

struct table *lsm_hold_table_by_id(struct lsm *lsm, uint64_t id)
{
    const struct epoch_pass pass = epoch_enter(&lsm->epoch);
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

int lsm_await_progress_locked(struct lsm *lsm, struct call *call)
{
    const int rc = call_may_wait(call);
    if (rc == 0)
        condition_wait_ms(&lsm->writer.progress, &lsm->writer.lock, CANCEL_POLL_MS);
    return rc;
}

int lsm_detach_backup_locked(struct lsm *lsm, struct error *err)
{
    if (lsm->writer.backup_marker.text[0] == '\0')
        return 0;
    int rc = disk_remove(&lsm->disk, lsm->writer.backup_marker.text, err);
    if (rc == 0 || rc == -ENOENT)
        /* Sync the removal before any write: a directory with both the marker and log records is refused. */
        rc = disk_sync_names(&lsm->disk, err);
    if (rc == 0)
        lsm->writer.backup_marker.text[0] = '\0';
    return rc;
}

int lsm_detach_backup(struct lsm *lsm, struct error *err)
{
    pthread_mutex_lock(&lsm->writer.lock);
    const int rc = lsm_detach_backup_locked(lsm, err);
    pthread_mutex_unlock(&lsm->writer.lock);
    return rc;
}
