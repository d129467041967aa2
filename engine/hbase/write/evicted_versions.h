/* Writing without the schema, which a cluster shows only to those who may change it.
 *
 * A version that a write pushes out must be marked as deleted, or it returns when a newer one expires. Who
 * does not know VERSIONS cannot tell beforehand which those are. So the writer notes the versions that may
 * go, as the markers that would delete them, and looks after the write which of them a read still shows. */
#pragma once

#include "engine/hbase/write/read_before_write.h"

/* Of a block of suspects in the order of cells, the markers that are needed. They borrow from the block. */
MUST_CHECK int suspects_convict(struct job *job, const char *table, struct slice block, struct arena *arena,
                                struct marks *markers);

/* Sends those markers for the suspects of one row. */
MUST_CHECK int suspects_hide(struct job *job, const char *table, struct slice block, struct arena *arena);
