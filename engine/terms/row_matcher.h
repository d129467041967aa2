/* Tells whether a list of terms selects a row, for callers who ask that of one row after another.
 *
 * Under `offset=` or `limit=` the answer depends on the rows before it. The cache remembers how far the last
 * few lists have counted, until a change or an expiry among the counted rows. Any thread may call anything.
 */
#pragma once

#include "engine/store/store.h"

struct row_matcher;

/* NULL if memory ran out. */
struct row_matcher *row_matcher_new(struct store *store);
void row_matcher_free(struct row_matcher *matcher);

/* Returns 1 if the row is among the selected ones, and otherwise 0. It may block, and does not heed
 * `no_wait`. */
MUST_CHECK int row_matcher_selects(struct row_matcher *matcher, const char *table, const char *terms,
                                   struct slice key, struct call *call);
