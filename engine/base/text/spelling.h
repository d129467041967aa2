/* The one file name of each row key, and of each "family:qualifier". */
#pragma once

#include "engine/base/escape.h"

#define SPELLING_MAX 255

/* Adds the key, escaped. Past SPELLING_MAX bytes it is shortened to its start, "\#" and a hash of it all.
 * `style` is ESCAPE_ROW or ESCAPE_QUALIFIER. Returns whether it was shortened. */
bool spelling_add(struct buffer *out, struct slice key, enum escape_style style);

enum spelling_kind {
    SPELLING_WRONG,     /* no key has this name */
    SPELLING_WHOLE,     /* it gives the key */
    SPELLING_SHORTENED, /* it gives only how the key starts */
};

/* Adds to `key` what the name tells of it. The answer counts only if buffer_check then passes. */
enum spelling_kind spelling_parse(struct buffer *key, struct slice name, enum escape_style style);
