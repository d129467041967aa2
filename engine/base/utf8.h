/* Reads and writes UTF-8. Nothing here depends on the locale. */
#pragma once

#include "engine/base/slice.h"

static inline uint8_t ascii_lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? (uint8_t)(byte | 0x20) : byte;
}

/* Returns true if the two are equal apart from the case of ASCII letters. */
bool keywords_equal(struct slice a, struct slice b);

static inline bool keyword_is(struct slice word, const char *keyword)
{
    return keywords_equal(word, slice_of(keyword));
}

/* Returns the length of the character with which `bytes` starts, or 0 if that is not valid UTF-8. */
size_t utf8_char_len(struct slice bytes);
bool utf8_valid(struct slice bytes);

/* Returns the number of characters in the text. */
size_t utf8_count(struct slice text);

/* Returns the first `len` bytes, or fewer if the cut would split a character. */
struct slice utf8_head(struct slice bytes, size_t len);

/* Encodes a code point, and returns its length (1 to 4 bytes), or 0 if the code point is invalid. */
size_t utf8_write(uint8_t *to, uint32_t code);
