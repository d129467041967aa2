/* What a store must read so that a filter gives its full answer, and no more. */
#pragma once

#include "engine/filter/filter.h"
#include "engine/model/schema.h"

/* Ranges that ascend and do not touch, none of them empty. */
struct key_set {
    const struct key_range *ranges;
    size_t count;
};

/* The rows that the scan's filter needs, within its range and, if there are any, among `keys`. The set lies
 * in the arena, or borrows from the filter. */
MUST_CHECK int plan_keys(const struct scan *scan, const struct slice *keys, size_t key_count,
                         struct arena *arena, struct key_set *out, struct error *err);

struct cell_plan {
    bool reads_nothing;         /* no cell can pass */
    struct selection selection; /* for the store */
    const struct filter *hint;  /* likewise */
};

/* The cells that the filter needs in order to answer for `wanted`. The plan borrows from all that it is
 * given. It refuses a family that `wanted` or one of our own terms names, and that the table lacks. A schema
 * without families stands for one that is not known. */
MUST_CHECK int plan_cells(const struct filter *filter, const struct selection *wanted, const char *table,
                          const struct table_schema *schema, struct arena *arena, struct cell_plan *out,
                          struct error *err);

/* Whether a row's fate can depend on the rows before it. */
bool filter_spans_rows(const struct filter *filter);
