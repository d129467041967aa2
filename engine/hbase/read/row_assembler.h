/* Makes rows of a scan's cells. A reply may end within a row, and a new scanner may show again what an
 * earlier one did. */
#pragma once

#include "engine/hbase/read/read_plan.h"

/* A row of which parts were handed on. */
struct open_row {
    bool open;
    struct arena arena;
    struct slice key;
    struct cell last; /* received, whether or not it was selected */
    struct sieve sieve;
    uint64_t digest; /* the sum of the hashes of the cells received */
    uint64_t owed;   /* of those that a new scanner has yet to show again */
};

/* Zero at first, but for `reading`. */
struct assembly {
    const struct reading *reading;
    struct buffer held; /* the cells of a row whose end has not arrived */
    struct open_row wide;

    struct arena arena;     /* all from here on is the last batch */
    struct buffer released; /* cells that were held */
    struct buffer rows;
    struct buffer cells;
    struct slice passed; /* the key of the last row that ended, selected or not; empty if none did */
    bool wasteful;       /* of whole families, too little was wanted */
};

/* What one reply brought. */
struct delivery {
    struct slice cells;
    bool unfinished; /* more of its last row will follow */
    bool one_row;
    bool whole_families; /* in place of the columns that the reading names */
};

void assembly_begin_batch(struct assembly *assembly);

/* Fills the batch, which borrows from the cells and may have no rows. After a wasteful one, a new scanner
 * must go on from the last row that ended. */
MUST_CHECK int assembly_add(struct assembly *assembly, const struct delivery *delivery, struct error *err);

/* The cells to come are a new scanner's, and begin with the first row that has not ended. */
void assembly_rewind(struct assembly *assembly);

void assembly_free(struct assembly *assembly);
