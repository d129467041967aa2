#include "engine/lsm/state/table_lock.h"

#include <utlist.h>

static struct claim *claim_on(const struct lsm *lsm, uint64_t table_id)
{
    struct claim *claim = lsm->claims;
    while (claim && claim->table_id != table_id)
        claim = claim->next;
    return claim;
}

int claim_take(struct lsm *lsm, const char *name, struct claim *claim, struct table **table,
               struct call *call)
{
    pthread_mutex_lock(&lsm->writer.lock);
    int rc;
    while ((rc = catalog_need_table(lsm_catalog(lsm), name, table, &call->error)) == 0) {
        const struct claim *holder = claim_on(lsm, (*table)->id);
        if (!holder)
            break;
        if (holder->yielding)
            atomic_store(&holder->yielding->cancelled, true);
        rc = await_progress_locked(lsm, call);
        if (rc < 0)
            break;
    }
    if (rc == 0) {
        *claim = (struct claim){.table_id = (*table)->id};
        DL_APPEND(lsm->claims, claim);
        table_ref(*table);
    }
    pthread_mutex_unlock(&lsm->writer.lock);
    return rc;
}

bool claim_try(struct lsm *lsm, uint64_t table_id, struct claim *claim, struct call *call)
{
    pthread_mutex_lock(&lsm->writer.lock);
    const bool available = !lsm->background.stopping && !claim_on(lsm, table_id);
    if (available) {
        *claim = (struct claim){.table_id = table_id, .yielding = call};
        DL_APPEND(lsm->claims, claim);
    }
    pthread_mutex_unlock(&lsm->writer.lock);
    return available;
}

void claim_close_table(struct lsm *lsm, struct claim *claim)
{
    pthread_mutex_lock(&lsm->writer.lock);
    claim->closed = true;
    pthread_mutex_unlock(&lsm->writer.lock);
}

void claim_release(struct lsm *lsm, struct claim *claim)
{
    pthread_mutex_lock(&lsm->writer.lock);
    DL_DELETE(lsm->claims, claim);
    if (!claim->yielding) /* the compactor may have passed the table over */
        worker_wake_locked(lsm, WORKER_COMPACTOR);
    pthread_cond_broadcast(&lsm->writer.progress);
    pthread_mutex_unlock(&lsm->writer.lock);
}

bool table_is_closed_locked(const struct lsm *lsm, uint64_t table_id)
{
    const struct claim *claim = claim_on(lsm, table_id);
    return claim && claim->closed;
}
