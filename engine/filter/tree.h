/* Building and inspecting a filter tree, for this directory alone. */
#pragma once

#include "engine/filter/filter.h"

/* Sets of kinds. */
#define KIND(kind) (1U << (kind))
#define KINDS_TESTING_KEYS (KIND(FILTER_PREFIX) | KIND(FILTER_INCLUSIVE_STOP) | KIND(FILTER_ROW))
#define KINDS_TESTING_CELLS                                                                                  \
    (KIND(FILTER_FAMILY) | KIND(FILTER_QUALIFIER) | KIND(FILTER_VALUE) | KIND(FILTER_COLUMN_PREFIX) |        \
     KIND(FILTER_COLUMN_RANGE) | KIND(FILTER_TIMESTAMPS) | KIND(FILTER_COLUMN_VALUE))
#define KINDS_JUDGING_ROWS                                                                                   \
    (KIND(FILTER_SKIP) | KIND(FILTER_SINGLE_COLUMN_VALUE) | KIND(FILTER_DEPENDENT_COLUMN))
#define KINDS_OF_LISTS (KIND(FILTER_AND) | KIND(FILTER_OR))
#define KINDS_OF_TERMS (KIND(FILTER_WHERE) | KIND(FILTER_INTEGER))

/* The kinds of the node and of all below it. */
unsigned filter_kinds(const struct filter *node);

/* Whether it holds for the node or for any below it. */
bool filter_any(const struct filter *node, bool (*holds)(const struct filter *node));

/* Whether the node is a WHILE that can end at a row for its key alone. No row may be hidden from one. */
bool filter_watches_keys(const struct filter *node);

static inline bool kinds_within(unsigned kinds, unsigned allowed)
{
    return (kinds & ~allowed) == 0;
}

/* A qsort and bsearch comparison for arrays of timestamps. */
static inline int timestamp_order(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}
