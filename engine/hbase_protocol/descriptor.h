/* Converts between HBase's table descriptors and our schemas.
 *
 * A descriptor has two lists of settings, the attributes and the configuration. An attribute overrides the
 * configuration, and some of HBase's code looks in only one list. Our schema has a single list, of text. So
 * packing a changed schema needs the original descriptor, to put each setting back in its own list. */
#pragma once

#include "engine/hbase_protocol/wire.h"

MUST_CHECK int descriptor_to_schema(const Pb__TableSchema *descriptor, struct table_schema *out,
                                    struct arena *arena, struct error *err);

/* Packs the schema as a TableSchema message. `original` is NULL for a new table. Otherwise the settings that
 * the schema has not changed keep their exact bytes, even binary ones. */
MUST_CHECK int descriptor_pack(const char *table, const struct table_schema *schema,
                               const Pb__TableSchema *original, struct arena *arena, struct slice *out,
                               struct error *err);
