/* The list of long work that is under way, such as flushes and imports, for the store's status. */
#pragma once

#include "engine/lsm/state/lsm.h"

struct task {
    struct task_info info;
    struct task *prev, *next;
};

void task_begin(struct lsm *lsm, struct task *task, const char *kind, const char *table);
void task_end(struct lsm *lsm, struct task *task);

/* Copies the task list into `out`. The caller must check the arena for a failed allocation. */
void task_list(struct lsm *lsm, struct arena *arena, struct store_status *out);
