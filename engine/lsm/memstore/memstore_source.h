/* A source over a memstore as it was at one tick. */
#pragma once

#include "engine/lsm/memstore/memstore.h"
#include "engine/lsm/types/source.h"

struct memstore_source {
    struct source source;
    struct memstore *memstore;
    uint64_t read_point;

    /* The walk down one column's edits, and beside it down the row's floors. */
    const struct edit *row_floors;
    const struct edit *next_edit;
    const struct edit *next_row_floor;
    int64_t hidden_up_to;
    bool is_sorted; /* the edits were out of order, and the rest are in `sorted`, newest last */
    struct buffer sorted;

    /* Columns copied out of the tree, so that its lock is seldom taken. */
    unsigned at;
    unsigned count;
    const struct tree_column *window[TREE_FANOUT];
};

/* The memstore and the range's keys must outlive it. It has no row until it seeks. */
void memstore_source_init(struct memstore_source *source, struct memstore *memstore, uint64_t read_point,
                          struct key_range range, bool reversed);
