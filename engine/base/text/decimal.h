/* Compares decimal numbers of any length, such as -12, 0.5 or 1e9, exactly and in any locale. */
#pragma once

#include "engine/base/slice.h"

/* The number is `sign` times 0.DIGITS times ten to the `exponent`. */
struct decimal {
    int sign; /* -1, 0 or 1 */
    /* Points into the parsed text, without leading and trailing zeros. A decimal point in it is ignored. */
    struct slice digits;
    int64_t exponent;
};

/* Returns false unless the whole text is a number. */
MUST_CHECK bool decimal_parse(struct slice text, struct decimal *number);

int decimal_compare(const struct decimal *a, const struct decimal *b);

#define SHORT_DECIMAL_BYTES 15

/* A fast path for numbers of a few digits, perhaps with a minus sign and a decimal point. Different numbers
 * this short never round to the same double, so comparisons stay exact. Returns false for other text. */
static inline bool decimal_read_short(struct slice text, double *number)
{
    if (text.len == 0 || text.len > SHORT_DECIMAL_BYTES)
        return false;
    const bool negative = text.data[0] == '-';
    int64_t digits = 0;
    int64_t divisor = 0;
    for (size_t i = negative; i < text.len; i++) {
        const unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit <= 9) {
            digits = digits * 10 + digit;
            divisor *= 10;
        } else if (text.data[i] == '.' && divisor == 0) {
            divisor = 1;
        } else {
            return false;
        }
    }
    *number = (double)(negative ? -digits : digits);
    if (divisor > 1)
        *number /= (double)divisor;
    return text.len > (size_t)negative + (divisor > 0);
}
