/* Groups a scan's cells into rows. A reply may end within a row, and a new scanner may repeat cells that an
 * earlier one returned. */
#pragma once

#include "engine/hbase/read/read_plan.h"

/* This describes a row of which some parts have been returned to the caller. */
struct wide_row {
    bool open;
    struct arena arena;
    struct slice key;
    struct cell last; /* This is the last cell received, whether or not it was selected. */
    struct row_progress progress;
    uint64_t digest; /* This sums the hashes of the cells received. */
    uint64_t owed;   /* This sums the hashes of the cells that a new scanner has yet to repeat. */
};

/* The owner sets `plan`, and zeroes the rest. */
struct row_assembler {
    const struct read_plan *plan;
    struct buffer held; /* These are the cells of a row whose end has not arrived. */
    struct wide_row wide;

    struct arena arena;     /* The fields from here on describe the last batch. */
    struct buffer released; /* These cells were held, and now belong to the batch. */
    struct buffer rows;
    struct buffer cells;
    struct slice passed; /* This is the key of the last row that ended, even if unselected, or empty. */
    bool wasteful;       /* Too little of the whole families was wanted. */
};

/* This is what one reply of a scanner brought. */
struct scan_reply {
    struct slice cells;
    bool unfinished; /* More of the last row will follow. */
    bool one_row;
    bool whole_families; /* The cells are those of whole families, not only of the named columns. */
};

void row_assembler_begin_batch(struct row_assembler *assembler);

/* Fills the batch, which borrows from the reply and may have no rows. If it sets `wasteful`, a new scanner
 * must go on after the last row that ended. */
MUST_CHECK int row_assembler_add(struct row_assembler *assembler, const struct scan_reply *reply,
                                 struct error *err);

/* Prepares for the cells of a new scanner, which begin with the first row that has not ended. */
void row_assembler_rewind(struct row_assembler *assembler);

void row_assembler_free(struct row_assembler *assembler);
