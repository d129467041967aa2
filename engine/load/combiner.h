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

    uint64_t rows; /* This counts the keys that had at least one cell. */

    struct buffer held; /* The last packed row waits here until the key of the next is known. */
    bool row_counted;
    struct buffer pending; /* These cells of earlier lines with that key may still be replaced. */
    struct arena pending_bytes;
    /* This is the size of the pending cells that were kept when some were last passed on. */
    size_t kept_size;
    struct buffer cells;
    struct buffer long_value;
};

/* Adds a packed row to the combiner `context`. The rows must come in the order of packed_compare. */
MUST_CHECK int combiner_add(void *context, const uint8_t *packed, struct call *call);

/* Passes on the last row. */
MUST_CHECK int combiner_finish(struct combiner *combiner, struct call *call);

/* Frees what the combiner holds, and leaves it ready to start again. */
void combiner_reset(struct combiner *combiner);
