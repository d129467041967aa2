/* Combines the sorted lines of a load into rows. Lines with one key merge. Where two of them give a value for
 * the same cell, the later line wins, or the load is refused. A wide row passes through in parts. */
#pragma once

#include "engine/load/packed_row.h"

/* Set the first four, and leave the rest zero. One thread at a time. */
struct combiner {
    const struct packing *packing;
    const struct load *load;
    /* Gets the rows in order. Unless the load is timestamped, `expires` is a cell's TTL. */
    int (*take)(void *context, const struct row *row, struct call *call);
    void *context;

    uint64_t rows; /* counts the keys that had any cell */

    struct buffer held; /* the last packed row, which waits to see whether the next has the same key */
    bool row_counted;
    struct buffer pending; /* cells of earlier lines with that key, which later lines may still replace */
    struct arena pending_bytes;
    size_t kept_size; /* the size of those two when cells were last passed on */
    struct buffer cells;
    struct buffer long_value;
};

/* A packed_row_visitor, for rows in the order of packed_compare. */
MUST_CHECK int combiner_add(void *context, const uint8_t *packed, struct call *call);

/* Passes on the last row. */
MUST_CHECK int combiner_finish(struct combiner *combiner, struct call *call);

/* Frees what it holds, and leaves it ready to start again. */
void combiner_reset(struct combiner *combiner);
