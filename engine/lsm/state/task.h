/* The list of long work that is under way, such as flushes and imports, for the store's status. */
#pragma once

#include "engine/lsm/state/lsm.h"

struct task {
    struct task_info info;
    struct task *prev, *next;
};

void task_begin(struct lsm *lsm, struct task *task, const char *kind, const char *table);
void task_end(struct lsm *lsm, struct task *task);

/* Copies the list into the status. Check the arena afterwards. */
void task_list(struct lsm *lsm, struct arena *arena, struct store_status *out);
