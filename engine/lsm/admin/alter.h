/* Changes a table's schema. */
#pragma once

#include "engine/lsm/state/table_lock.h"

/* The caller holds the table's lock. If the change could bring a hidden version back, the family is first
 * rewritten with only its visible versions, and files and schema are committed together. Writers wait. */
MUST_CHECK int alter_table(struct lsm *lsm, struct table_lock *table_lock, const struct table *table,
                           const struct admin *request, struct call *call);
