/* Cells and rows, as reads return them. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

#define ROW_KEY_MAX (64 * KIB)
#define QUALIFIER_MAX (64 * KIB)
#define VALUE_MAX (64 * MIB)

/* Times are milliseconds since 1970. A timestamp is between 0 and NEVER - 1. */
#define NEVER INT64_MAX

/* Every table has this family, though no schema shows it. It keeps a row's scratch files, such as an editor's
 * temporary files, with one version each. Only a read that asks for it sees it. Moving a row moves it too,
 * but deleting a row leaves it. */
#define SCRATCH_FAMILY ".scratch"

enum scope {
    SCOPE_COLUMN,
    SCOPE_FAMILY, /* The qualifier is unused. */
    SCOPE_ROW,    /* The family and the qualifier are unused. */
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
    int64_t expires; /* The time at which the version's own TTL ends, or NEVER. */
};

/* Cells are ordered by family, then qualifier, then newest first. */
struct row {
    struct slice key;
    const struct cell *cells;
    size_t count;
    /* Says that this is one part of a wide row. The next row then has the same key, and may have no cells. */
    bool partial;
};

/* A batch of rows. */
struct rows {
    const struct row *rows;
    size_t count;
    /* The same read gives the same answer for this many milliseconds, unless the listeners hear of a change.
     * That holds for absent rows too. It is NEVER if no end is known. */
    int64_t valid_ms;
};

/* Splits `family:qualifier` at the first colon. Text without a colon names a whole family. */
struct column column_parse(struct slice text);

static inline bool column_is_scratch(const struct column *column)
{
    return column->scope != SCOPE_ROW && slice_is(column->family, SCRATCH_FAMILY);
}

/* Orders two cells by column alone. */
int cell_compare_column(const struct cell *a, const struct cell *b);

/* Returns a deep copy. Call arena_check to learn whether it is complete. A value that has only a length
 * (DETAIL_SIZES) stays that way. */
struct cell cell_copy(const struct cell *cell, struct arena *arena);

/* Returns `time` plus `ms`, or NEVER if the sum overflows. */
static inline int64_t time_after(int64_t time, int64_t ms)
{
    int64_t sum;
    return __builtin_add_overflow(time, ms, &sum) ? NEVER : sum;
}
