/* Bytes as text: UTF-8 stands as itself, and other bytes as \xHH in upper case. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

#define ESCAPE_BYTES 4 /* \xHH */

enum escape_style {
    ESCAPE_FIELD,     /* a backslash, control bytes, and bytes that are not UTF-8: TSV, replies, messages */
    ESCAPE_QUALIFIER, /* the same, and a slash */
    ESCAPE_ROW,       /* the same, and a leading dot */
};

void escape(struct buffer *out, struct slice bytes, enum escape_style style);

enum {
    BACKSLASH_ESCAPING = 1,
    BACKSLASH_PLAIN = 2,
    BACKSLASH_BOTH = 3, /* which `escape` never gives, but a Windows path does */
};

/* Turns each \xHH, in either case, into its byte. Any other backslash is itself. Returns the kinds it met. */
unsigned unescape(struct buffer *out, struct slice text);

/* What unescape would return. */
unsigned backslashes_in(struct slice text);

/* As unescape, into a copy with a NUL after it; arena_check tells whether it is whole. */
struct slice unescape_copy(struct arena *arena, struct slice text);

/* Whatever the locale. */
static inline uint8_t ascii_lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? (uint8_t)(byte | 0x20) : byte;
}

/* The length of the valid UTF-8 character with which `bytes` starts, or 0. */
size_t utf8_char_len(struct slice bytes);
bool utf8_valid(struct slice bytes);

/* As slice_head, without half a character at the end. */
struct slice utf8_head(struct slice bytes, size_t len);

/* Writes a character's bytes, at most four, and returns their number: 0 for a code that is no character. */
size_t utf8_write(uint8_t *to, uint32_t code);

/* Users' bytes for a message: escaped, and cut with "..." when long. The text lasts until the end of the
 * statement, as in error_set(err, -EINVAL, "no row %s", SHOWN(key)). */
#define SHOWN(bytes) (shown_bytes(bytes).text)

struct shown {
    char text[128];
};

struct shown shown_bytes(struct slice bytes);
