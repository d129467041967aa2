/* A source over a run of a store file. */
#pragma once

#include "engine/lsm/file/file.h"
#include "engine/lsm/types/source.h"

struct file_source {
    struct source source;
    struct block_policy policy;
    size_t *held_bytes; /* it adds the size of each block that it takes */

    struct block *block;
    struct block_place place;
    bool block_in_range; /* all its rows are */
    uint32_t row_number;
    bool left_row_start; /* it has followed a wide row into a later block */

    struct entry_reader entries;
    bool has_entry; /* `entry` was read and is not yet shown */
    struct entry entry;

    struct buffer passed; /* the blocks that it has left and still holds */
    struct readahead ahead;
};

static inline bool file_source_row_goes_on(const struct file_source *source)
{
    return (source->block->edges & EDGE_LAST_ROW_CUT) &&
           source->row_number + 1 == source->block->short_keys.count;
}

/* For a source at the start of a row: if all of the row lies in one block, returns that with a reader of the
 * row's entries. Otherwise, and for any other kind of source, NULL. */
static inline const struct block *source_whole_row(const struct source *source, struct entry_reader *entries)
{
    if (!source->file)
        return NULL;
    const struct file_source *self = CONTAINER_OF(source, const struct file_source, source);
    *entries = self->entries;
    return source->has_column || self->has_entry || file_source_row_goes_on(self) ? NULL : self->block;
}

/* The file and the range's keys must outlive it. It has no row until it seeks. */
void file_source_init(struct file_source *source, struct file *file, struct key_range range, bool reversed,
                      struct block_policy policy, size_t *held_bytes);
