#include "engine/lsm/state/table_lock.h"

#include <utlist.h>

static struct table_lock *find_lock(const struct lsm *lsm, uint64_t table_id)
{
    struct table_lock *lock = lsm->table_locks;
    while (lock && lock->table_id != table_id)
        lock = lock->next;
    return lock;
}

int table_lock_take(struct lsm *lsm, const char *name, struct table_lock *lock, struct table **table,
                    struct call *call)
{
    pthread_mutex_lock(&lsm->writer.lock);
    int rc;
    while ((rc = catalog_need_table(lsm_catalog(lsm), name, table, &call->error)) == 0) {
        const struct table_lock *holder = find_lock(lsm, (*table)->id);
        if (!holder)
            break;
        if (holder->background_call)
            atomic_store(&holder->background_call->cancelled, true);
        rc = lsm_await_progress_locked(lsm, call);
        if (rc < 0)
            break;
    }
    if (rc == 0) {
        *lock = (struct table_lock){.table_id = (*table)->id};
        DL_APPEND(lsm->table_locks, lock);
        table_ref(*table);
    }
    pthread_mutex_unlock(&lsm->writer.lock);
    return rc;
}

bool table_lock_try(struct lsm *lsm, uint64_t table_id, struct table_lock *lock, struct call *call)
{
    pthread_mutex_lock(&lsm->writer.lock);
    const bool available = !lsm->background.stopping && !find_lock(lsm, table_id);
    if (available) {
        *lock = (struct table_lock){.table_id = table_id, .background_call = call};
        DL_APPEND(lsm->table_locks, lock);
    }
    pthread_mutex_unlock(&lsm->writer.lock);
    return available;
}

void table_lock_block_writers(struct lsm *lsm, struct table_lock *lock)
{
    pthread_mutex_lock(&lsm->writer.lock);
    lock->blocks_writers = true;
    pthread_mutex_unlock(&lsm->writer.lock);
}

void table_lock_release(struct lsm *lsm, struct table_lock *lock)
{
    pthread_mutex_lock(&lsm->writer.lock);
    DL_DELETE(lsm->table_locks, lock);
    if (!lock->background_call) /* The compactor may have skipped the table while it was locked. */
        worker_wake_locked(lsm, WORKER_COMPACTOR);
    pthread_cond_broadcast(&lsm->writer.progress);
    pthread_mutex_unlock(&lsm->writer.lock);
}

bool table_lock_blocks_writers_locked(const struct lsm *lsm, uint64_t table_id)
{
    const struct table_lock *lock = find_lock(lsm, table_id);
    return lock && lock->blocks_writers;
}
