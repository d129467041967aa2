/* A flush freezes a table's memstores, writes them as store files, and then replaces them by those files in
 * one commit. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Returns true if the flusher should be woken after a write to this table. */
bool flush_is_urgent_locked(const struct lsm *lsm, const struct table *table);

/* Returns how many tables are due for a flush, because of their own size, the total size of all memstores,
 * their age, or the length of the log. */
size_t flush_count_due_locked(struct lsm *lsm);

/* Flushes the tables that are due. Returns 1, or 0 if there were none. */
MUST_CHECK int flush_what_is_due(struct lsm *lsm, struct call *call);

/* Flushes all that was written to the table before the call. The id 0 stands for all tables. */
MUST_CHECK int flush_table(struct lsm *lsm, uint64_t table_id, struct call *call);

/* Frees an idle store's memory. It flushes all but small memstores, and spills those that scans still hold.
 * Returns 1, or 0 if it flushed nothing. */
MUST_CHECK int flush_to_free_memory(struct lsm *lsm, struct call *call);
