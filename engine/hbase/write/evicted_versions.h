/* Deletes the versions that a write has pushed out (beyond VERSIONS), for users who may not see the schema.
 *
 * Such a version needs a delete marker, or it returns when a newer version expires. A writer that does not
 * know VERSIONS cannot tell beforehand which versions will go. So it prepares a candidate marker for each
 * version, and after the write sends only the markers for versions that a read no longer shows. */
#pragma once

#include "engine/hbase/write/read_before_write.h"

/* Takes a sorted cell block of candidate markers, and returns in `markers` those that are needed. The results
 * point into the block. */
MUST_CHECK int evicted_versions_find(struct rpc_context *rpc, const char *table, struct slice block,
                                     struct arena *arena, struct key_values *markers);

/* Finds and sends the markers that are needed, for candidates that are all in one row. */
MUST_CHECK int evicted_versions_delete(struct rpc_context *rpc, const char *table, struct slice block,
                                       struct arena *arena);
