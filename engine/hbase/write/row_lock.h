/* One change to a row at a time within a store. Its threads then never undo each other's probes. */
#pragma once

#include "engine/hbase/rpc/retry.h"

/* It borrows the names, and must not move while it is held. The empty key stands for the table's schema. */
struct row_lock {
    const char *table;
    const struct slice *rows;
    size_t count;
    struct row_lock *next;
};

MUST_CHECK int row_lock(struct job *job, struct row_lock *lock);
void row_unlock(struct job *job, struct row_lock *lock);
