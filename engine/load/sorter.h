/* Sorts any number of packed rows. It holds them in memory until it is told to spill, then writes them to the
 * spill file as a sorted extent, and in the end merges the extents. One thread at a time. */
#pragma once

#include "engine/load/packed_row.h"

/* Packed rows in their order of arrival. A block does not change once it has a successor. */
struct row_block {
    struct row_block *next;
    size_t len;
    size_t capacity;
    uint8_t data[];
};

/* Set `packing`, and leave the rest zero. */
struct sorter {
    struct packing *packing;
    bool out_of_order; /* some row belonged before the one that was added just before it */

    struct row_block *first;
    struct row_block *last;
    size_t block_bytes;
    size_t count;            /* of the rows in the blocks */
    size_t ordered_count;    /* so many of them, from the first on, arrived in order */
    const uint8_t *previous; /* the row added last, in a block or in `previous_copy` */
    struct buffer previous_copy;
    struct buffer extents;
};

MUST_CHECK int sorter_add(struct sorter *sorter, struct slice packed, struct error *err);

/* The memory that it holds, together with what sorting that would take. */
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

/* Visits all rows in the order of packed_compare. Each is borrowed for the visit. Call it once. */
MUST_CHECK int sorter_visit(struct sorter *sorter, packed_row_visitor *visit, void *context,
                            struct call *call);

void sorter_free(struct sorter *sorter);
