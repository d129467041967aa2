/* A source that reads a memstore as it was at one read point. */
#pragma once

#include "engine/lsm/memstore/memstore.h"
#include "engine/lsm/types/source.h"

struct memstore_source {
    struct source source;
    struct memstore *memstore;
    uint64_t read_point;

    /* These fields follow one column's chain of edits and, in step with it, the chain of the row's floors. */
    const struct edit *row_floors;
    const struct edit *next_edit;
    const struct edit *next_row_floor;
    int64_t hidden_up_to;
    bool is_sorted; /* The edits were out of timestamp order, so the rest are in `sorted`, newest last. */
    struct buffer sorted;

    /* Columns are copied out of the tree into this window, so that the tree's lock is seldom taken. */
    unsigned at;
    unsigned count;
    const struct tree_column *window[TREE_FANOUT];
};

/* The memstore and the range's keys must outlive the source. The source has no row until it seeks. */
void memstore_source_init(struct memstore_source *source, struct memstore *memstore, uint64_t read_point,
                          struct key_range range, bool reversed);
