#include "engine/lsm/state/task.h"

#include <utlist.h>

void task_begin(struct lsm *lsm, struct task *task, const char *kind, const char *table)
{
    *task = (struct task){.info = {kind, table, lsm_now(lsm)}};
    pthread_mutex_lock(&lsm->tasks.lock);
    DL_APPEND(lsm->tasks.list, task);
    pthread_mutex_unlock(&lsm->tasks.lock);
}

void task_end(struct lsm *lsm, struct task *task)
{
    pthread_mutex_lock(&lsm->tasks.lock);
    DL_DELETE(lsm->tasks.list, task);
    pthread_mutex_unlock(&lsm->tasks.lock);
}

void task_list(struct lsm *lsm, struct arena *arena, struct store_status *out)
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
