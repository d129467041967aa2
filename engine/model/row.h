/* Cells and rows, as reads return them. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

#define ROW_KEY_MAX (64 * KIB)
#define QUALIFIER_MAX (64 * KIB)
#define VALUE_MAX (64 * MIB)

/* Times are milliseconds since 1970. Timestamps run from 0 to NEVER - 1. */
#define NEVER INT64_MAX

/* Every table has this family, though no schema shows it. It keeps a row's scratch files, one version each.
 * Only a read that asks for it sees it, and of the deletes and moves of a whole row only the move takes it.
 */
#define SCRATCH_FAMILY ".scratch"

enum scope {
    SCOPE_COLUMN,
    SCOPE_FAMILY, /* the qualifier is unused */
    SCOPE_ROW,    /* both are unused */
};

/* A column, or all the columns of a family or row. */
struct column {
    struct slice family;
    struct slice qualifier;
    enum scope scope;
};

/* One version of a column. */
struct cell {
    struct slice family;
    struct slice qualifier;
    struct slice value;
    int64_t timestamp;
    int64_t expires; /* by its own TTL the version is gone from this time on; or NEVER */
};

/* Cells are ordered by family, then qualifier, then newest first. */
struct row {
    struct slice key;
    const struct cell *cells;
    size_t count;
    bool partial; /* the row may go on in the next one, which then has the same key; that may have no cells */
};

/* Rows and what their reader may assume of them. */
struct rows {
    const struct row *rows;
    size_t count;
    /* For how many milliseconds the same read gives the same answer, an absence included, unless the change
     * listener is told otherwise; NEVER if no end is known. */
    int64_t valid_ms;
};

/* `family:qualifier`, split at the first colon. Without a colon it is a whole family. */
struct column column_parse(struct slice text);

static inline bool column_is_scratch(const struct column *column)
{
    return column->scope != SCOPE_ROW && slice_is(column->family, SCRATCH_FAMILY);
}

/* Orders two cells by column alone. */
int cell_compare_column(const struct cell *a, const struct cell *b);

/* A deep copy; arena_check tells whether it is whole. A value without bytes (DETAIL_SIZES) stays so. */
struct cell cell_copy(const struct cell *cell, struct arena *arena);

/* `time` plus `ms`, or NEVER when that is too far to count. */
static inline int64_t time_after(int64_t time, int64_t ms)
{
    int64_t sum;
    return __builtin_add_overflow(time, ms, &sum) ? NEVER : sum;
}
