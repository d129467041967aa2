/* Scans as paths: terms such as `prefix=157` and `limit=10`, and the rows that they select.
 *
 * A list of terms is one string, in which a slash follows each term; "" is no term. The calls here and in
 * output.h borrow it only while they run. They may block, and do not heed `no_wait`. */
#pragma once

#include "engine/store/store.h"

/* Adds `name` to the list in `terms` and returns 1. Returns 0 if it is no term at all (an unknown name
 * without `=`), and EINVAL if it is a bad one, alone or with those before it; the list is then unchanged. */
MUST_CHECK int query_add_term(struct buffer *terms, struct slice name, struct error *err);

/* Returns true if the terms ask for an output that starts at once and has no size. This never blocks. */
bool query_streams(const char *terms);

/* The keys of the selected rows, as the table was at one moment. One thread at a time. */
struct query_keys;

MUST_CHECK int query_keys_open(struct store *store, const char *table, const char *terms,
                               struct query_keys **out, struct call *call);

/* Returns 1 with a key, which is borrowed until the next call, or 0 at the end. */
MUST_CHECK int query_keys_next(struct query_keys *keys, struct slice *key, struct call *call);
void query_keys_close(struct query_keys *keys);
