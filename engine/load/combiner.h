/* Combines the sorted lines of a load into rows. Lines with one key merge. Where two of them give a value for
 * the same cell, the later line wins, or the load is refused. A wide row passes through in parts. */
#pragma once

#include "engine/load/packed_row.h"

/* The caller sets the first four fields, and leaves the rest zero. One thread at a time may use a
 * combiner. */
struct combiner {
    const struct packing *packing;
    const struct load *load;
    /* This function gets the rows in order. Unless the load is timestamped, a cell's `expires` is its TTL. */
    int (*take)(void *context, const struct row *row, struct call *call);
    void *context;

    uint64_t rows; /* The number of keys that had at least one cell. */

    struct buffer held; /* The latest packed row, kept until we know whether the next has the same key. */
    bool row_counted;
    struct buffer pending; /* Cells of earlier lines with the current key, which a later line may replace. */
    struct arena pending_bytes;
    /* The value of pending_size() after cells were last passed on. */
    size_t kept_size;
    struct buffer cells;
    struct buffer long_value;
};

/* Adds a packed row to the combiner `context`. The rows must come in the order of packed_compare. */
MUST_CHECK int combiner_add(void *context, const uint8_t *packed, struct call *call);

/* Passes the last row to `take`. */
MUST_CHECK int combiner_finish(struct combiner *combiner, struct call *call);

/* Frees what the combiner holds, and leaves it ready to start again. */
void combiner_reset(struct combiner *combiner);
