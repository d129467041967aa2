/* One row as a JSON object, laid out as a line of `rows.jsonl`. */
#pragma once

#include "engine/store/store.h"

/* The most that an object may take, in a file of JSON Lines too: the largest value, with each byte escaped.
 */
#define JSON_OBJECT_MAX (6 * VALUE_MAX + MIB)

/* Fills the empty `out` with the row's newest values, as one line, and returns 1. A row without cells gives
 * its key alone. For one too large to hold it returns 0: read that as an output. */
MUST_CHECK int row_json_read(struct store *store, const char *table, struct slice key, struct buffer *out,
                             struct call *call);

/* Returns 1 if `text` is an object that the row would take now, and sets room aside for it in `admission`.
 * Returns 0 if it could be the start of one, and otherwise the refusal. It lets a `write` fail, where a shell
 * would ignore a failed `close`. Its cost is that of parsing all of `text`. */
MUST_CHECK int row_json_admit(struct store *store, const char *table, struct slice key, struct slice text,
                              struct admission *admission, struct call *call);

/* Puts the columns of the object in `text` atomically. Its member "row", if any, is ignored, so that one
 * row's object can be copied onto another. A cell that differs from its member only by the newline after a
 * line of text is left alone. */
MUST_CHECK int row_json_write(struct store *store, const char *table, struct slice key, struct slice text,
                              bool admitted, struct call *call);
