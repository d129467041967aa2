#include "engine/query/decimal.h"

/* Takes up to `most` bytes that are in `set` from the front, and returns their number. */
static size_t take(struct slice *text, const char *set, size_t most)
{
    size_t len = 0;
    while (len < MIN(text->len, most) && text->data[len] != '\0' && strchr(set, text->data[len]))
        len++;
    *text = slice_tail(*text, len);
    return len;
}

static size_t take_digits(struct slice *text)
{
    return take(text, "0123456789", SIZE_MAX);
}

bool is_decimal(struct slice text)
{
    take(&text, "+-", 1);
    size_t digits = take_digits(&text);
    if (take(&text, ".", 1) > 0)
        digits += take_digits(&text);
    if (take(&text, "eE", 1) > 0) {
        take(&text, "+-", 1);
        if (take_digits(&text) == 0)
            return false;
    }
    return digits > 0 && text.len == 0;
}
