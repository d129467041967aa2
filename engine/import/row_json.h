/* Reads and writes one row as a JSON object, in the form of a line of `rows.jsonl`. */
#pragma once

#include "engine/store/store.h"

/* An object may take this many bytes, which is enough for the largest value with every byte escaped. */
#define JSON_OBJECT_MAX (6 * VALUE_MAX + MIB)

/* Fills the empty `out` with the row's newest values, as one line, and returns 1. A row without cells gives
 * only its key. Returns 0 if the row is too large to hold, and the caller must then read it as an output. */
MUST_CHECK int row_json_read(struct store *store, const char *table, struct slice key, struct buffer *out,
                             struct call *call);

/* Returns 1 if `text` is an object that the row would take now, and reserves space for it in `admission`.
 * Returns 0 if the text could be the start of such an object, and otherwise an error. This lets a `write`
 * fail, since a shell would ignore a failed `close`. Each call parses all of `text`. */
MUST_CHECK int row_json_admit(struct store *store, const char *table, struct slice key, struct slice text,
                              struct admission *admission, struct call *call);

/* Puts the columns of the object in `text` atomically. Its member "row", if any, is ignored, so that one
 * row's object can be copied onto another. A cell that differs from its member only by the newline after a
 * line of text is left alone. */
MUST_CHECK int row_json_write(struct store *store, const char *table, struct slice key, struct slice text,
                              bool admitted, struct call *call);
