/* Applies a filter to the rows of one scan, in order. One thread at a time. */
#pragma once

#include "engine/filter/plan.h"

struct evaluator;

/* It is given rows as `plan` reads them, and answers for `scan`. Both must outlive it. */
MUST_CHECK int evaluator_new(const struct scan *scan, const struct cell_plan *plan, struct evaluator **out,
                             struct error *err);
void evaluator_free(struct evaluator *evaluator);

/* Whether the filter judges rows as a whole. It then takes a row in parts only after previewing all of them.
 */
bool evaluator_needs_previews(const struct evaluator *evaluator);

enum preview {
    PREVIEW_NONE,    /* no row is in hand; after a last part, this means that the row is rejected */
    PREVIEW_GOES_ON, /* with the next part, or after the last with the first again */
    PREVIEW_DONE,    /* give evaluator_apply the row from its start, one part at a time */
};

/* Shows it the next part of a row. It uses the arena only during the call. */
MUST_CHECK int evaluator_preview(struct evaluator *evaluator, const struct row *part, struct arena *arena,
                                 enum preview *next, struct error *err);

/* Replaces each row by what is left of it, and drops those with nothing left, but for the later parts of a
 * row that was returned. Results lie in the arena or borrow from `rows`. `out` needs room for `*count` rows,
 * and `*count` becomes the number that it got. After a failure, `out` holds the rows before the failing one.
 */
MUST_CHECK int evaluator_apply(struct evaluator *evaluator, const struct row *rows, size_t *count,
                               struct row *out, struct arena *arena, struct error *err);

/* Whether no later row can pass. */
bool evaluator_finished(const struct evaluator *evaluator);
