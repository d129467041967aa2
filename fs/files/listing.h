/* An open directory: a stream of entries, made as they are read. An offset is a place in that stream, so
 * changes to the directory never move it. */
#pragma once

#include "engine/base/escape.h"
#include "fs/request/open.h"

/* A directory's `list` keeps its progress in the second group of fields, which start as zero. */
struct listing {
    struct handle handle;
    uint64_t inode;
    struct buffer entries; /* The entries that are ready, in the kernel's format. */
    uint64_t start;        /* The offset of the first of those entries. */
    uint64_t asked;        /* The offset at which the last read began. */
    bool ended;

    struct cursor *cursor;
    struct buffer
        next_row; /* The key at which a table's cursor is opened again, if it was closed on the way. */
    struct selected_keys *keys;
    struct arena arena;
    struct buffer
        empty_rows; /* The keys of the empty rows that are still to come, as slices, the next one last. */
    uint64_t emptyings_seen;
    struct buffer key;
    struct buffer name;
};

MUST_CHECK int listing_open(struct request *request);

void listing_add(struct listing *listing, struct slice name, mode_t type);
void listing_add_key(struct request *request, struct listing *listing, struct slice key,
                     enum escape_style style, mode_t type);

/* Lists the columns of the directory's row, and with `scratch` its scratch files too. Returns 1 if more
 * entries may follow, as `list` in kind.h does. */
MUST_CHECK int listing_add_columns(struct request *request, struct listing *listing, bool scratch,
                                   mode_t type);

/* Reads the next batch of a scan over the directory's table, or over its row if it lies in one. Returns 0 at
 * the end. */
MUST_CHECK int listing_scan(struct request *request, struct listing *listing, struct selection selection,
                            struct rows *batch);
