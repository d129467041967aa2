/* An open directory: a stream of entries, made as they are read. An offset is a place in that stream, so
 * changes to the directory never move it. */
#pragma once

#include "engine/base/escape.h"
#include "fs/tree/handle.h"

/* A directory's `list` keeps its progress in the second group of fields, which start as zero. */
struct listing {
    struct handle handle;
    uint64_t inode;
    struct buffer entries; /* as the kernel takes them */
    uint64_t start;        /* the offset of the first */
    uint64_t asked;        /* the offset of the last read */
    bool ended;

    struct cursor *cursor;
    struct buffer next_row; /* where a table's cursor is opened again, if it was closed on the way */
    struct query_keys *keys;
    struct arena arena;
    struct buffer empty_rows; /* slices of the keys still to come, the next one last */
    uint64_t holds_seen;
    struct buffer key;
    struct buffer name;
};

MUST_CHECK int listing_open(struct request *request);

void listing_add(struct listing *listing, struct slice name, mode_t type);
void listing_add_key(struct request *request, struct listing *listing, struct slice key,
                     enum escape_style style, mode_t type);

/* A `list` for the columns of the directory's row, and perhaps its scratch files. */
MUST_CHECK int listing_add_columns(struct request *request, struct listing *listing, bool scratch,
                                   mode_t type);

/* The next batch of `scan`, on the directory's table; 0 at the end. Within a row, the range is that row. */
MUST_CHECK int listing_scan(struct request *request, struct listing *listing, struct selection selection,
                            struct rows *batch);
