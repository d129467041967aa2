/* What HBase's filters make of each row of one scan.
 *
 * A row is judged in two passes. First every node sees its key. Then its cells flow through the tree as an
 * array of marks, from which each node takes away.
 *
 * Some nodes give a verdict on the whole row. If that comes in parts, it is previewed: such a node gathers
 * its verdict, and those that it feeds wait for the next preview. */
#pragma once

#include "engine/filter/comparison.h"

/* A cell's mark is 0 once it is rejected. All but MARK_KEPT take effect after the last test. */
enum mark {
    MARK_KEPT = 1,
    MARK_EMPTIED = 2,
    MARK_LENGTH = 4, /* its length stands for its value; this wins over MARK_EMPTIED */
    MARK_HIDDEN = 8, /* it is not returned */
};

/* A whole row, or the next part of one. */
struct row_part {
    const struct cell *cells;
    const uint64_t *columns; /* for each cell, a number above 0 that rises with each new column of the scan */
    size_t count;
    struct matcher *matcher;
    struct arena *arena; /* remembers when memory ran out */
    bool preview;
};

/* A node of the tree with its state. */
struct step;

/* NULL if memory ran out. Terms under the root that are not HBase's are left out. */
struct step *steps_new(const struct filter *filter, bool reversed, struct arena *arena);
void steps_free(struct step *step);

/* How many arrays of marks steps_judge_cells works in, the first included. */
size_t steps_mark_arrays(const struct step *step);

/* Begins a row, and returns whether its key lets any cell pass. */
bool steps_judge_key(struct step *step, struct slice key, struct matcher *matcher);

/* Updates the first `part->count` marks, and overwrites the arrays that follow them. Returns false if they
 * mean nothing yet, which happens only in a preview. */
bool steps_judge_cells(struct step *step, const struct row_part *part, uint8_t *marks);

/* After the last part of a preview that steps_judge_key began: returns whether the row needs another. */
bool steps_end_preview(struct step *step);

/* Ends a row that was previewed. */
void steps_forget_previews(struct step *step);

/* Ends a row of which something was returned. */
void steps_count_row(struct step *step);

/* Whether no later row can pass. */
bool steps_finished(const struct step *step);

static inline bool cell_is_in_column(const struct cell *cell, const struct column *column)
{
    return short_slices_equal(cell->qualifier, column->qualifier) &&
           short_slices_equal(cell->family, column->family);
}
