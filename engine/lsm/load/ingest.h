/* Adds the sorted files of a bulk load to a table, in one commit. */
#pragma once

#include "engine/lsm/state/table_lock.h"

struct ingestion {
    const struct table *table; /* The table as it was when the load began. */
    struct run *runs;          /* One for each family. A run's file may be NULL. */
    const struct load *load;   /* Unless the load has timestamps, the files' times are relative to 0. */
};

/* Flushes the locked table, and blocks its writers. It consumes the reference to `table`, and fails if the
 * table's id is no longer `table_id`. */
MUST_CHECK int ingest_prepare(struct lsm *lsm, struct table *table, uint64_t table_id,
                              struct table_lock *table_lock, struct call *call);

/* Adds the load's files to the table. Call this after ingest_prepare. A file becomes the newest run
 * unchanged, unless it overlaps cells with future timestamps, or overlaps older cells and either side has a
 * TTL. Such a file is rewritten, with the same result as putting each cell. */
MUST_CHECK int ingest_files(struct lsm *lsm, const struct ingestion *ingestion, struct call *call);
