#include "engine/hbase/write/row_lock.h"

#include <utlist.h>

#include "engine/hbase/state/cluster.h"

static bool overlap(const struct row_lock *a, const struct row_lock *b)
{
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (slice_equal(a->rows[i], b->rows[j]))
                return true;
    return false;
}

/* Returns true if no earlier lock overlaps this one. The list has held and awaited locks, latest first. */
static bool is_first_locked(const struct row_lock *lock)
{
    for (const struct row_lock *earlier = lock->next; earlier; earlier = earlier->next)
        if (strcmp(earlier->table, lock->table) == 0 && overlap(earlier, lock))
            return false;
    return true;
}

int row_lock(struct rpc_context *rpc, struct row_lock *lock)
{
    struct cluster *cluster = rpc->cluster;
    int rc = 0;
    pthread_mutex_lock(&cluster->row_locks.mutex);
    LL_PREPEND(cluster->row_locks.list, lock);
    while (!is_first_locked(lock) && (rc = rpc_check(rpc)) == 0)
        condition_wait_ms(&cluster->row_locks.released, &cluster->row_locks.mutex, CANCEL_POLL_MS);
    pthread_mutex_unlock(&cluster->row_locks.mutex);
    if (rc < 0)
        row_unlock(rpc, lock);
    return rc;
}

void row_unlock(struct rpc_context *rpc, struct row_lock *lock)
{
    struct cluster *cluster = rpc->cluster;
    pthread_mutex_lock(&cluster->row_locks.mutex);
    LL_DELETE(cluster->row_locks.list, lock);
    pthread_cond_broadcast(&cluster->row_locks.released);
    pthread_mutex_unlock(&cluster->row_locks.mutex);
}
