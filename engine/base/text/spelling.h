/* Converts between a key and its spelling, which is the one file name that stands for it. A key is a row key
 * or "family:qualifier". */
#pragma once

#include "engine/base/escape.h"

#define SPELLING_MAX 255

/* Appends the key's file name. A name longer than SPELLING_MAX is shortened to a prefix, "\#" and a hash of
 * the whole key. `style` is ESCAPE_ROW or ESCAPE_QUALIFIER. Returns true if the name was shortened. */
bool spelling_add(struct buffer *out, struct slice key, enum escape_style style);

enum spelling_kind {
    SPELLING_WRONG,     /* No key has this name. */
    SPELLING_WHOLE,     /* The name gives the whole key. */
    SPELLING_SHORTENED, /* The name gives only the start of the key. */
};

/* Decodes a file name, and appends the result to `key`. A shortened name gives only a prefix of its key. The
 * result is valid only if buffer_check then succeeds. */
enum spelling_kind spelling_parse(struct buffer *key, struct slice name, enum escape_style style);
