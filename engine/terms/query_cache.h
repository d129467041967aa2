/* Tells whether a list of terms selects a row, for callers who ask that of one row after another.
 *
 * Under `offset=` or `limit=` the answer depends on the rows before it. The cache remembers how far the last
 * few lists have counted, until a change or an expiry among the counted rows. Any thread may call anything.
 */
#pragma once

#include "engine/store/store.h"

struct query_cache;

/* NULL if memory ran out. */
struct query_cache *query_cache_new(struct store *store);
void query_cache_free(struct query_cache *cache);

/* Returns 1 if the row is among the selected ones, and otherwise 0. It may block, and does not heed
 * `no_wait`. */
MUST_CHECK int query_selects(struct query_cache *cache, const char *table, const char *terms,
                             struct slice key, struct call *call);
