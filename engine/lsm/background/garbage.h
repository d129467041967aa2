/* Measures how many of the bytes of a store, which is one family of one region, are deleted, replaced or
 * expired. A file's counts cannot tell that, since one small delete marker may hide a huge value. So this
 * samples bytes at even distances, and asks for each whether a read still shows the version that it belongs
 * to. The result is kept in each run, and only in memory. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Returns true if the table has a store whose garbage was not measured since its runs changed. */
bool garbage_is_unmeasured(const struct table *table, int64_t now);

/* Measures some of the unmeasured stores of a table whose lock the caller holds. Returns 1, or 0 if there
 * were none. */
MUST_CHECK int garbage_measure(struct lsm *lsm, uint64_t table_id, struct call *call);
