/* Finds out which columns a table may have, without reading the rows of its files. */
#pragma once

#include "engine/lsm/catalog/table.h"

/* Adds at least the family's columns within `range` to `columns`, an array of struct column with names in the
 * arena. Returns 1, or 0 if there are too many columns to list. */
MUST_CHECK int family_list_columns(const struct table *table, const struct family *family,
                                   struct key_range range, struct arena *arena, struct buffer *columns,
                                   struct error *err);
