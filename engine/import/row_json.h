/* Reads and writes one row as a JSON object, in the form of a line of `rows.jsonl`. */
#pragma once

#include "engine/store/store.h"

/* The longest JSON text of an object. It is enough for the largest value with every byte escaped. */
#define JSON_OBJECT_MAX (6 * VALUE_MAX + MIB)

/* Fills the empty `out` with the row's newest values, as one line, and returns 1. A row without cells gives
 * only its key. Returns 0 if the text would exceed about 1 MiB; the caller must then use output_open. */
MUST_CHECK int row_json_read(struct store *store, const char *table, struct slice key, struct buffer *out,
                             struct call *call);

/* Returns 1 if `text` is a whole object that the store would accept now, and reserves space in `admission`.
 * Returns 0 if `text` is a valid but unfinished object, and otherwise an error. This check lets `write` fail,
 * since a shell would ignore a failed `close`. Each call parses all of `text`. */
MUST_CHECK int row_json_admit(struct store *store, const char *table, struct slice key, struct slice text,
                              struct admission *admission, struct call *call);

/* Puts the columns of the object in `text` atomically. Its member "row", if any, is ignored, so that one
 * row's object can be copied onto another row. A cell is not rewritten if it holds the same line of text as
 * the member and differs only by its final newline. */
MUST_CHECK int row_json_write(struct store *store, const char *table, struct slice key, struct slice text,
                              bool admitted, struct call *call);
