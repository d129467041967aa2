/* Recognizes values such as `echo` writes: one line of text, followed by a newline. Text is UTF-8 without
 * control characters. Rows and JSON show such a value without its newline. */
#pragma once

#include "engine/base/slice.h"

/* Returns true if the value is one line of text, which may be empty, followed by a newline. */
bool is_text_line(struct slice value);

/* Removes the final newline if the value is a line of text. Any other value is returned unchanged. */
static inline struct slice text_line_trim(struct slice value)
{
    const struct slice line = slice_chomp(value);
    return line.len < value.len && is_text_line(value) ? line : value;
}

/* Returns true if the values are equal, or differ only by the newline after a line of text. */
static inline bool text_line_equal(struct slice a, struct slice b)
{
    return slice_equal(text_line_trim(a), text_line_trim(b));
}
