/* Adds the sorted files of a bulk load to a table, in one commit. */
#pragma once

#include "engine/lsm/state/table_lock.h"

struct ingestion {
    const struct table *table; /* as it was when the load began */
    struct run *runs;          /* one for each of its families, perhaps without a file */
    const struct load *load;   /* unless it is timestamped, the files count their times from 0 */
};

/* Flushes the claimed table, and makes its writers wait. It takes over the reference to `table`, and refuses
 * one that no longer has the id `table_id`. */
MUST_CHECK int ingest_prepare(struct lsm *lsm, struct table *table, uint64_t table_id,
                              struct table_lock *table_lock, struct call *call);

/* Call it after ingest_prepare. A file becomes the newest run as it is, unless it meets cells that are dated
 * ahead, or a TTL meets older cells. Then it is written anew, with the result that puts would have. */
MUST_CHECK int ingest_files(struct lsm *lsm, const struct ingestion *ingestion, struct call *call);
