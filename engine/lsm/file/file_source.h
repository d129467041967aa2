/* A source that reads one run of a store file. */
#pragma once

#include "engine/lsm/file/file.h"
#include "engine/lsm/types/source.h"

struct file_source {
    struct source source;
    struct block_policy policy;
    size_t *held_bytes; /* The source adds to this the size of each block that it loads. */

    struct block *block;
    struct block_place place;
    bool block_in_range; /* All rows of the block are in the source's range. */
    uint32_t row_number;
    bool left_row_start; /* The current row spans blocks, and the source is past the first of them. */

    struct entry_reader entries;
    bool has_entry; /* `entry` was read, and has not been returned yet. */
    struct entry entry;

    struct buffer passed; /* Earlier blocks, which are referenced until `release`. */
    struct readahead ahead;
};

static inline bool file_source_row_goes_on(const struct file_source *source)
{
    return (source->block->edges & EDGE_LAST_ROW_CUT) &&
           source->row_number + 1 == source->block->short_keys.count;
}

/* The source must be at the start of a row. If the whole row lies in one block, this returns the block and a
 * reader of the row's entries. Otherwise, and for a memstore's source, it returns NULL. */
static inline const struct block *source_whole_row(const struct source *source, struct entry_reader *entries)
{
    if (!source->file)
        return NULL;
    const struct file_source *self = CONTAINER_OF(source, const struct file_source, source);
    *entries = self->entries;
    return source->has_column || self->has_entry || file_source_row_goes_on(self) ? NULL : self->block;
}

/* The file and the range's keys must outlive the source. The source has no row until it seeks. */
void file_source_init(struct file_source *source, struct file *file, struct key_range range, bool reversed,
                      struct block_policy policy, size_t *held_bytes);
