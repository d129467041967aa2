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

size_t column_set_look_up(const struct column_set *set, struct slice family, struct slice qualifier);

/* Names are short, and calling memcmp would take longer than this. */
static inline bool name_equal(struct slice a, struct slice b)
{
    if (a.len != b.len)
        return false;
    size_t at = 0;
    while (at < a.len && a.data[at] == b.data[at])
        at++;
    return at == a.len;
}

/* The number of the cell's column, or the set's count if it has none. A right `guess` saves the hashing. */
static inline size_t column_set_find(const struct column_set *set, const struct cell *cell, size_t guess)
{
    if (guess < column_set_count(set) && name_equal(column_set_at(set, guess)->qualifier, cell->qualifier) &&
        name_equal(column_set_at(set, guess)->family, cell->family))
        return guess;
    return column_set_look_up(set, cell->family, cell->qualifier);
}

/* Adds a copy of the column, unless it is there. */
MUST_CHECK int column_set_add(struct column_set *set, struct slice family, struct slice qualifier,
                              struct error *err);

/* Leaves the set empty. */
void column_set_free(struct column_set *set);
