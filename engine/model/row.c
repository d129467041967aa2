#include "engine/model/row.h"

struct column column_parse(struct slice text)
{
    struct column column;
    column.scope = slice_cut(text, ':', &column.family, &column.qualifier) ? SCOPE_COLUMN : SCOPE_FAMILY;
    return column;
}

int cell_compare_column(const struct cell *a, const struct cell *b)
{
    const int order = slice_compare(a->family, b->family);
    return order != 0 ? order : slice_compare(a->qualifier, b->qualifier);
}

struct cell cell_copy(const struct cell *cell, struct arena *arena)
{
    struct cell copy = *cell;
    copy.family = arena_copy(arena, cell->family);
    copy.qualifier = arena_copy(arena, cell->qualifier);
    if (cell->value.data)
        copy.value = arena_copy(arena, cell->value);
    return copy;
}
