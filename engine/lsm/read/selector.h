/* Takes from a merge's present row the cells that a selection asks for. It can stop after any cell and go on.
 */
#pragma once

#include "engine/lsm/catalog/table.h"
#include "engine/lsm/merge/merge.h"

/* Where cells go. */
struct cell_sink {
    struct cell *cells;
    size_t count;
    size_t capacity;
    size_t bytes;        /* of their values */
    size_t byte_limit;   /* for those, and likewise for the blocks that the merge holds */
    struct arena *arena; /* for large values */
    bool copy;           /* and for everything else too, so that the cells outlive the merge */
    int64_t valid_until;
};

/* A selection as it applies to one family. */
struct selector {
    const struct selection *selection;
    const struct family *family;
    const struct slice *qualifiers; /* ascending; NULL for all */
    size_t qualifier_count;
    bool is_plain; /* it wants the newest version of those, whatever its time */

    /* In the present row. */
    bool started;
    size_t next_qualifier;
    uint32_t versions_left; /* of the present column */
};

/* Refuses a selection that names a family which the table lacks. */
MUST_CHECK int selection_check_families(const struct selection *selection, const struct table *table,
                                        struct error *err);

/* Returns whether the selection wants anything of the family; arena_check tells whether that is to be
 * believed. */
bool selector_init(struct selector *selector, const struct selection *selection, const struct family *family,
                   struct arena *arena);

/* Forgets a row that was left unfinished. */
void selector_restart(struct selector *selector);

/* Returns 1 when the row is done, and is then ready for another. Returns 0 when the basket is full or the
 * merge should be released. */
MUST_CHECK int selector_read_row(struct selector *selector, struct merge *merge, struct cell_sink *sink,
                                 struct error *err);
