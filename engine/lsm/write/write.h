/* Declares what mutations and admissions share. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* A cell takes at most this much space besides its own bytes. */
#define CELL_OVERHEAD 256

/* Takes the write lock. Another writer may hold it for long, for example to move a wide row, so a call that
 * may not wait fails if the lock is not free within a millisecond. */
MUST_CHECK int write_take_lock(struct lsm *lsm, struct call *call);

/* Finds a table, and checks that both the table and the disk take writes. */
MUST_CHECK int write_find_table_locked(struct lsm *lsm, const char *name, struct table **table,
                                       struct error *err);
