#include "engine/model/column_set.h"

#include <stdlib.h>
#include <xxhash.h>

static bool has_at(const struct column_set *set, size_t number, struct slice family, struct slice qualifier)
{
    const struct column *column = column_set_at(set, number);
    return slice_equal(column->qualifier, qualifier) && slice_equal(column->family, family);
}

/* Returns the slot that holds the column, or the free slot where it belongs. */
static uint32_t *find_slot(const struct column_set *set, struct slice family, struct slice qualifier)
{
    for (size_t at =
             XXH3_64bits_withSeed(qualifier.data, qualifier.len, XXH3_64bits(family.data, family.len));
         ; at++) {
        uint32_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (*slot == 0 || has_at(set, *slot - 1, family, qualifier))
            return slot;
    }
}

size_t column_set_find(const struct column_set *set, const struct cell *cell, size_t guess)
{
    if (guess < column_set_count(set) && has_at(set, guess, cell->family, cell->qualifier))
        return guess;
    const uint32_t found = set->slots ? *find_slot(set, cell->family, cell->qualifier) : 0;
    return found > 0 ? found - 1 : column_set_count(set);
}

static void fill_slots(struct column_set *set)
{
    for (uint32_t i = 0; i < column_set_count(set); i++)
        *find_slot(set, column_set_at(set, i)->family, column_set_at(set, i)->qualifier) = i + 1;
}

static bool grow(struct column_set *set)
{
    const size_t slot_count = MAX(2 * set->slot_count, 64);
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    fill_slots(set);
    return true;
}

int column_set_add(struct column_set *set, struct slice family, struct slice qualifier, struct error *err)
{
    if (column_set_count(set) >= set->slot_count / 2 && !grow(set))
        return error_no_memory(err);
    uint32_t *slot = find_slot(set, family, qualifier);
    if (*slot > 0)
        return 0;
    const struct column column = {arena_copy(&set->names, family), arena_copy(&set->names, qualifier),
                                  SCOPE_COLUMN};
    buffer_add(&set->columns, slice_at(&column, sizeof column));
    if (set->names.failed || set->columns.failed)
        return error_no_memory(err);
    *slot = (uint32_t)column_set_count(set);
    return 0;
}

int column_order(const void *first, const void *second)
{
    const struct column *a = first;
    const struct column *b = second;
    const int order = slice_compare(a->family, b->family);
    return order != 0 ? order : slice_compare(a->qualifier, b->qualifier);
}

void column_set_sort(struct column_set *set)
{
    if (column_set_count(set) < 2)
        return;
    qsort(set->columns.data, column_set_count(set), sizeof(struct column), column_order);
    memset(set->slots, 0, set->slot_count * sizeof *set->slots);
    fill_slots(set);
}

void column_set_free(struct column_set *set)
{
    arena_free(&set->names);
    buffer_free(&set->columns);
    free(set->slots);
    *set = (struct column_set){0};
}
