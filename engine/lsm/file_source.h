/* A source over a run of a store file. */
#pragma once

#include "engine/lsm/file.h"
#include "engine/lsm/source.h"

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

/* The file and the range's keys must outlive it. It has no row until it seeks. */
void file_source_init(struct file_source *source, struct file *file, struct key_range range, bool reversed,
                      struct block_policy policy, size_t *held_bytes);
