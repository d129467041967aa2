/* A memstore's columns in order: a B+ tree in an arena, to which columns are only ever added. Nodes keep the
 * first 16 bytes of each row key beside the pointer, so that a search seldom follows one. It has no lock of
 * its own. */
#pragma once

#include <stdatomic.h>

#include "engine/model/row.h"

#define TREE_FANOUT 32

/* The order within a row. */
enum rank {
    RANK_ROW_FLOOR,
    RANK_COLUMN,
    RANK_ROW_END, /* only to search for */
};

struct tree_key {
    struct slice row;
    enum rank rank;
    struct slice qualifier;
};

/* A column, or the floors of a row. */
struct tree_column {
    _Atomic(const struct edit *) newest; /* the memstore's */
    const uint8_t *row;                  /* shared with the row's other columns */
    uint32_t row_len;
    uint32_t qualifier_len;
    uint8_t rank;
    bool expiring; /* the memstore's */
    uint8_t qualifier[];
};

/* Zero is an empty tree. */
struct column_tree {
    struct tree_node *root;
    struct tree_node *last_leaf;
};

static inline struct tree_key tree_key_of(const struct tree_column *column)
{
    return (struct tree_key){slice_at(column->row, column->row_len), (enum rank)column->rank,
                             slice_at(column->qualifier, column->qualifier_len)};
}

/* Finds the column or adds it. Returns NULL without memory. */
struct tree_column *tree_obtain(struct column_tree *tree, const struct tree_key *key, struct arena *arena);

/* Copies out up to TREE_FANOUT columns, from the first at `key` (unless `after`) or beyond. Returns how many.
 */
unsigned tree_read_from(const struct column_tree *tree, const struct tree_key *key, bool after,
                        const struct tree_column **columns);

/* The last column before `key`, or with NULL the last of all. NULL if there is none. */
const struct tree_column *tree_last_before(const struct column_tree *tree, const struct tree_key *key);

/* About what share of the columns comes before `key`, from 0 to 1. */
double tree_share_before(const struct column_tree *tree, const struct tree_key *key);
