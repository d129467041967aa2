/* Deletes the versions that a write has pushed out, for users who may not see the schema.
 *
 * Such a version must get a delete marker, or it returns when a newer one expires. A writer that does not
 * know VERSIONS cannot tell beforehand which versions will go. So it notes the candidates, as the markers
 * that would delete them, and checks after the write which of them a read still shows. */
#pragma once

#include "engine/hbase/write/read_before_write.h"

/* Takes a cell block of candidates in the order of cells, and returns the markers that are needed. They
 * borrow from the block. */
MUST_CHECK int evicted_versions_find(struct rpc_context *rpc, const char *table, struct slice block,
                                     struct arena *arena, struct key_values *markers);

/* Finds and sends the markers that are needed, for candidates that are all in one row. */
MUST_CHECK int evicted_versions_delete(struct rpc_context *rpc, const char *table, struct slice block,
                                       struct arena *arena);
