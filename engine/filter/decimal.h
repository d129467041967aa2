/* Decimal numbers of any length, such as -12, 0.5 or 1e9, compared exactly and whatever the locale. */
#pragma once

#include "engine/base/slice.h"

/* The number is `sign` times 0.DIGITS times ten to the `exponent`. */
struct decimal {
    int sign;            /* -1, 0 or 1 */
    struct slice digits; /* borrowed; the first and last are not 0, and a point among them means nothing */
    int64_t exponent;
};

/* False unless the whole text is a number. */
MUST_CHECK bool decimal_parse(struct slice text, struct decimal *number);

int decimal_compare(const struct decimal *a, const struct decimal *b);
