/* What a read asks for. In each of these, zero asks for the usual: everything, newest versions only. */
#pragma once

#include "engine/model/row.h"

#define ALL_VERSIONS UINT32_MAX

/* From `start` up to but not including `stop`. An empty `stop` is no bound. */
struct key_range {
    struct slice start;
    struct slice stop;
};

enum detail {
    DETAIL_VALUES,
    DETAIL_SIZES, /* each value has its length, but its `data` may be NULL */
    /* The same, and only the first selected cell of each row: enough to list or count rows. In a cluster's
     * MOB family the length may be that of a reference to the value. */
    DETAIL_FIRST,
};

/* Which cells of a row. A row with none of them is not returned. */
struct selection {
    const struct column
        *columns; /* columns and families, in any order and perhaps overlapping; none is all */
    size_t column_count;
    struct key_range qualifiers; /* applies within every family */
    bool scratch;                /* also all of SCRATCH_FAMILY; `columns` may name it in any case */
    bool timed;                  /* only timestamps from `since` up to but not including `until` */
    int64_t since;
    int64_t until;
    uint32_t versions; /* of those, the newest so many of each column; 0 is 1 */
    enum detail detail;
};

struct filter;

/* Which rows, and which cells of them. */
struct scan {
    struct key_range range; /* the same rows whichever the direction */
    bool reversed;          /* last row first; the cells of a row keep their order */
    struct selection selection;
    /* To a store these are hints. It may drop what the filter would drop anyway, and it sizes its first batch
     * by the rows that the caller expects to take (0: unknown). engine/scan/scanner.h applies a filter in
     * full. */
    const struct filter *filter;
    size_t expected_rows;
    bool read_once; /* what it reads is not worth a place in the store's cache */
};

static inline bool key_range_holds(struct key_range range, struct slice key)
{
    return slice_compare(key, range.start) >= 0 &&
           (range.stop.len == 0 || slice_compare(key, range.stop) < 0);
}

static inline bool key_range_is_empty(struct key_range range)
{
    return range.stop.len > 0 && slice_compare(range.start, range.stop) >= 0;
}

static inline struct key_range key_range_intersect(struct key_range a, struct key_range b)
{
    if (slice_compare(b.start, a.start) > 0)
        a.start = b.start;
    if (b.stop.len > 0 && (a.stop.len == 0 || slice_compare(b.stop, a.stop) < 0))
        a.stop = b.stop;
    return a;
}

/* These allocate in the arena; arena_check tells whether they could. */

/* The least key that is greater than `key`. */
struct slice key_successor(struct slice key, struct arena *arena);
struct key_range key_range_of_prefix(struct slice prefix, struct arena *arena);
struct key_range key_range_copy(struct key_range range, struct arena *arena);
struct selection selection_copy(const struct selection *selection, struct arena *arena);
