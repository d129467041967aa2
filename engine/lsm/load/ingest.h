/* Adds the sorted files of a bulk load to a table, in one commit. */
#pragma once

#include "engine/lsm/state/table_lock.h"

struct ingestion {
    const struct table *table; /* The table as it was when the load began. */
    struct run *runs;          /* There is one for each family, perhaps without a file. */
    const struct load *load;   /* Unless the load is timestamped, the files count their times from 0. */
};

/* Flushes the locked table, and makes its writers wait. It takes over the reference to `table`, and refuses
 * one that no longer has the id `table_id`. */
MUST_CHECK int ingest_prepare(struct lsm *lsm, struct table *table, uint64_t table_id,
                              struct table_lock *table_lock, struct call *call);

/* Call this after ingest_prepare. A file becomes the newest run as it is, unless it overlaps cells with
 * timestamps in the future, or overlaps older cells where either side has a TTL. Then it is written anew,
 * with the result that puts would have. */
MUST_CHECK int ingest_files(struct lsm *lsm, const struct ingestion *ingestion, struct call *call);
