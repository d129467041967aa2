/* Sorts any number of packed rows. The sorter holds them in memory until it is told to spill. It then writes
 * them to the spill file as one or two extents (sorted stretches), and in the end it merges all extents. One
 * thread at a time may use a sorter. */
#pragma once

#include "engine/load/packed_row.h"

/* A block holds packed rows in their order of arrival. It does not change once it has a successor. */
struct row_block {
    struct row_block *next;
    size_t len;
    size_t capacity;
    uint8_t data[];
};

/* The caller sets `packing`, and leaves the rest zero. */
struct sorter {
    struct packing *packing;
    bool out_of_order; /* At least one row sorts before the row that was added just before it. */

    struct row_block *first;
    struct row_block *last;
    size_t block_bytes;
    size_t count;            /* The blocks hold this many rows. */
    size_t ordered_count;    /* The length of the initial run of those rows that arrived in order. */
    const uint8_t *previous; /* The row that was added last lies in a block or in `previous_copy`. */
    struct buffer previous_copy;
    struct buffer extents;
};

MUST_CHECK int sorter_add(struct sorter *sorter, struct slice packed, struct error *err);

/* Returns the memory that the sorter holds, plus what sorting its rows would take. */
size_t sorter_bytes(const struct sorter *sorter);

/* Writes the rows in memory to the spill file. Their blocks stay readable until sorter_drop_blocks. */
MUST_CHECK int sorter_spill(struct sorter *sorter, struct call *call);
MUST_CHECK int sorter_drop_blocks(struct sorter *sorter, struct error *err);

static inline bool sorter_has_spilled(const struct sorter *sorter)
{
    return sorter->extents.len > 0;
}

typedef int packed_row_visitor(void *context, const uint8_t *packed, struct call *call);

MUST_CHECK int row_block_visit(const struct row_block *block, packed_row_visitor *visit, void *context,
                               struct call *call);

/* Visits all rows in packed_compare order. A row is valid only during its visit. Call this only once. */
MUST_CHECK int sorter_visit(struct sorter *sorter, packed_row_visitor *visit, void *context,
                            struct call *call);

void sorter_free(struct sorter *sorter);
