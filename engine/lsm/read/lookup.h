/* Opens a merge on one row of one family, with only those sources that may have it. */
#pragma once

#include "engine/lsm/catalog/table.h"
#include "engine/lsm/merge/merge.h"

/* A table as a reader sees it. */
struct table_view {
    struct table *table;
    uint64_t read_point;
    int64_t now;
};

struct lookup {
    const struct table_view *view;
    const struct family *family;
    struct slice row;
    uint64_t row_hash;
    const struct slice *qualifier; /* if set, only this column will be read */
    bool newest_only;              /* and of that only the newest version */
};

/* `merge->has_row` tells whether there is anything. Close the merge also after a failure. Call it inside an
 * epoch; the merge may then outlive that, but not the table. */
MUST_CHECK int lookup_open(const struct lookup *lookup, struct merge *merge, struct error *err);

/* What the column of a lookup may hold, as far as can be told without reading a block. */
struct column_hints {
    bool recent;   /* a version that is not older than the moment */
    bool expiring; /* a version with a TTL of its own */
};

/* `active` is the column in the active memstore. For writers alone. */
MUST_CHECK int lookup_hints(const struct lookup *lookup, const struct tree_column *active,
                            struct epoch *epoch, struct column_hints *hints, struct error *err);

static inline struct block_policy family_policy(const struct family *family)
{
    return (struct block_policy){.cache = family->schema->block_cache,
                                 .high_priority = family->schema->in_memory};
}
