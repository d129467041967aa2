/* The extended attributes of tables, rows and cells. */
#pragma once

#include "fs/data/cells.h"

extern const struct xattr table_xattrs[], row_xattrs[], cell_xattrs[];

int table_list_xattrs(struct request *request, const struct location *at, struct buffer *out);
int cell_list_xattrs(struct request *request, const struct location *at, struct buffer *out);

/* Adds a name to a list of attributes. */
static inline void xattr_list_add(struct buffer *out, const char *name)
{
    buffer_add(out, slice_at(name, strlen(name) + 1));
}
