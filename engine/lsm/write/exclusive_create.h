/* The list of cells that are being created exclusively. Until such a cell is written, conditions treat it as
 * an empty cell, so that `set -C` and a check for the cell's absence cannot both succeed. The write lock
 * guards the list. */
#pragma once

#include "engine/lsm/catalog/table.h"

/* Returns the hash that identifies a cell in the list. It is never 0. */
static inline uint64_t creation_hash(const struct family *family, uint64_t row_hash, struct slice qualifier)
{
    return column_hash(row_hash + family->id, qualifier) | 1;
}

/* Returns the hash's slot in the list, or NULL. */
static inline uint64_t *creation_find(const struct buffer *creations, uint64_t hash)
{
    for (size_t i = 0; i < BUFFER_COUNT(creations, uint64_t); i++)
        if (BUFFER_ITEMS(creations, uint64_t)[i] == hash)
            return &BUFFER_ITEMS(creations, uint64_t)[i];
    return NULL;
}

static inline void creation_remove(struct buffer *creations, uint64_t hash)
{
    uint64_t *place = creation_find(creations, hash);
    creations->len -= sizeof hash;
    *place = BUFFER_ITEMS(creations, uint64_t)[BUFFER_COUNT(creations, uint64_t)];
}
