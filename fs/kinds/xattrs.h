/* The extended attributes of tables, rows and cells. */
#pragma once

#include "fs/data/cells.h"
#include "fs/tree/kind.h"

extern const struct attribute table_attributes[], row_attributes[], cell_attributes[];

int table_list_attributes(struct request *request, const struct location *at, struct buffer *out);
int cell_list_attributes(struct request *request, const struct location *at, struct buffer *out);

/* Adds a name to a list of attributes. */
static inline void attribute_list_add(struct buffer *out, const char *name)
{
    buffer_add(out, slice_at(name, strlen(name) + 1));
}
