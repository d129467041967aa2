/* Adds the sorted files of a bulk load to a table, in one commit. */
#pragma once

#include "engine/lsm/lsm.h"

struct ingestion {
    const char *name;          /* of the table by now */
    const struct table *table; /* as it was when the load began */
    struct run *runs;          /* one for each of its families, perhaps without a file */
    bool timestamped;          /* otherwise the files count their times from 0 */
};

/* A file becomes the newest run as it is, unless it meets cells that are dated ahead, or a TTL meets older
 * cells. Then its cells are settled one by one as puts are, and writers to the table wait meanwhile. */
MUST_CHECK int ingest(struct lsm *lsm, const struct ingestion *ingestion, struct call *call);
