/* Measures how many bytes of a store (one family of one region) are deleted, replaced or expired. A file's
 * metadata cannot tell, since one small delete marker may hide a huge value. So we sample bytes at even
 * distances, and check whether a read still returns the version that each byte belongs to. The result is kept
 * in each run, and only in memory. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Returns true if the table has a store whose garbage was not measured since its runs changed. */
bool garbage_is_unmeasured(const struct table *table, int64_t now);

/* Measures some of the unmeasured stores of a table whose lock the caller holds. Returns 1, or 0 if there
 * were none. */
MUST_CHECK int garbage_measure(struct lsm *lsm, uint64_t table_id, struct call *call);
