/* Distinct columns, numbered in the order of their arrival. Zero is an empty set. */
#pragma once

#include "engine/model/row.h"

struct column_set {
    struct arena names;
    struct buffer columns; /* of struct column */
    uint32_t *slots;       /* a hash table of numbers plus one, at most half full */
    size_t slot_count;
};

static inline size_t column_set_count(const struct column_set *set)
{
    return BUFFER_COUNT(&set->columns, struct column);
}

static inline const struct column *column_set_at(const struct column_set *set, size_t number)
{
    return &BUFFER_ITEMS(&set->columns, struct column)[number];
}

/* The number of the cell's column, or the set's count if it has none. A right `guess` saves the hashing. */
size_t column_set_find(const struct column_set *set, const struct cell *cell, size_t guess);

/* True only if a row has the same columns as the one before it in the batch. Neighbours mostly borrow their
 * names from the same bytes, so this looks no further than the addresses. */
static inline bool row_repeats_columns(const struct rows *batch, const struct row *row)
{
    if (row == batch->rows || row->count != row[-1].count)
        return false;
    bool same = true;
    for (const struct cell *a = row->cells, *b = row[-1].cells; a < row->cells + row->count; a++, b++)
        same &= a->qualifier.data == b->qualifier.data && a->qualifier.len == b->qualifier.len &&
                a->family.data == b->family.data && a->family.len == b->family.len;
    return same;
}

/* Adds a copy of the column, unless it is there. */
MUST_CHECK int column_set_add(struct column_set *set, struct slice family, struct slice qualifier,
                              struct error *err);

/* A qsort comparison for columns, in the order of a row's cells. */
int column_order(const void *first, const void *second);

/* Numbers the columns anew, in that order. */
void column_set_sort(struct column_set *set);

/* Leaves the set empty. */
void column_set_free(struct column_set *set);
