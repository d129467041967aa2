/* Writes arbitrary bytes as text. Valid UTF-8 stays as it is, and other bytes become \xHH in upper case. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/utf8.h"

#define ESCAPE_BYTES 4 /* \xHH */

enum escape_style {
    ESCAPE_FIELD, /* Escapes backslashes, control bytes and invalid UTF-8, for TSV, replies and messages. */
    ESCAPE_QUALIFIER, /* Like ESCAPE_FIELD, and also escapes slashes. */
    ESCAPE_ROW,       /* Like ESCAPE_FIELD, and also escapes slashes and a leading dot. */
};

void escape_bytes(struct buffer *out, struct slice bytes, enum escape_style style);

enum {
    BACKSLASH_ESCAPING = 1,
    BACKSLASH_PLAIN = 2,
    BACKSLASH_BOTH = 3, /* Escaped text never mixes \xHH and plain backslashes. A Windows path may. */
};

/* Turns each \xHH, in either letter case, into its byte, and keeps any other backslash. Returns the
 * BACKSLASH_ flags for the kinds of backslash that it met. */
unsigned unescape_bytes(struct buffer *out, struct slice text);

/* Returns the BACKSLASH_ flags for the kinds of backslash in the text. */
unsigned backslashes_in(struct slice text);

/* Returns an unescaped copy that is followed by a NUL. Use arena_check to detect a failed allocation. */
struct slice unescape_copy(struct arena *arena, struct slice text);

/* Formats a user's bytes for a message: it escapes them, and cuts long ones short with "...". The text lasts
 * until the end of the statement, as in error_set(err, -EINVAL, "no row %s", SHOWN(key)). */
#define SHOWN(bytes) (shown_bytes(bytes).text)

struct shown {
    char text[128];
};

struct shown shown_bytes(struct slice bytes);
