/* Changes a table's schema. */
#pragma once

#include "engine/lsm/state/table_lock.h"

/* The caller holds the table's lock. A change that could bring a version back first rewrites the family,
 * keeping only what shows, and commits files and schema together; writers to the table wait meanwhile. */
MUST_CHECK int alter_table(struct lsm *lsm, struct table_lock *table_lock, const struct table *table,
                           const struct admin *request, struct call *call);
