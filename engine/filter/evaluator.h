/* An evaluator applies a filter to the rows of one scan, in order. Only one thread at a time may use it.
 *
 * A wide row arrives in parts, but some filters must see a whole row before they can pass any of it. The
 * scanner then reads the row more than once. The earlier passes, which return nothing, are called
 * previews. */
#pragma once

#include "engine/filter/plan.h"

struct evaluator;

/* Makes an evaluator. Its input is the cells that `plan` selects, and its output is what `scan` asks for.
 * `scan` and `plan` must outlive the evaluator. */
MUST_CHECK int evaluator_new(const struct scan *scan, const struct cell_plan *plan, struct evaluator **out,
                             struct error *err);
void evaluator_free(struct evaluator *evaluator);

/* Returns true if the filter judges rows as a whole, so that a row in parts must be previewed. */
bool evaluator_needs_previews(const struct evaluator *evaluator);

enum preview {
    /* No row is being previewed. After a row's last part, this means that the row is rejected. */
    PREVIEW_NONE,
    PREVIEW_GOES_ON, /* Preview the next part. After the last part, start again at the first. */
    PREVIEW_DONE,    /* Give evaluator_apply the row from its start, one part at a time. */
};

/* Previews the next part of a row, and sets `next` to what should follow. The arena is needed only during the
 * call. */
MUST_CHECK int evaluator_preview(struct evaluator *evaluator, const struct row *part, struct arena *arena,
                                 enum preview *next, struct error *err);

/* Filters the rows into `out`, which needs space for `*count` rows, and sets `*count` to the number that are
 * left. A row without remaining cells is dropped, unless it is the last part of a row whose earlier parts
 * were returned. The results point into the arena or into `rows`. After a failure, `out` holds the rows
 * before the one that failed. */
MUST_CHECK int evaluator_apply(struct evaluator *evaluator, const struct row *rows, size_t *count,
                               struct row *out, struct arena *arena, struct error *err);

/* Returns true if no later row can pass. */
bool evaluator_finished(const struct evaluator *evaluator);
