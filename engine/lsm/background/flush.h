/* Flushing: a table's memstores are frozen, written as store files, and then replaced by those in one commit.
 */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Whether the flusher should be woken after a write to this table. */
bool flush_is_urgent_locked(const struct lsm *lsm, const struct table *table);

/* How many tables are due, by their size, by the watermark, by age, or by the length of the log. */
size_t flush_count_due_locked(struct lsm *lsm);

/* Flushes those. Returns 1, or 0 if there were none. */
MUST_CHECK int flush_what_is_due(struct lsm *lsm, struct call *call);

/* Flushes all that was written to the table before the call. With the id 0, to any table. */
MUST_CHECK int flush_table(struct lsm *lsm, uint64_t table_id, struct call *call);

/* For an idle store: flushes all but small memstores, and spills those that scans still hold. It returns as
 * flush_what_is_due does. */
MUST_CHECK int flush_to_free_memory(struct lsm *lsm, struct call *call);
