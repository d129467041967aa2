#include "engine/base/text/decimal.h"

#include "engine/base/text/number.h"

static size_t skip_digits(struct slice text, size_t at)
{
    while (at < text.len && text.data[at] >= '0' && text.data[at] <= '9')
        at++;
    return at;
}

static bool is_insignificant(uint8_t byte)
{
    return byte == '0' || byte == '.';
}

bool decimal_parse(struct slice text, struct decimal *number)
{
    if (text.len == 0)
        return false;
    size_t start = text.data[0] == '-' || text.data[0] == '+';
    const size_t point = skip_digits(text, start);
    const bool has_point = point < text.len && text.data[point] == '.';
    size_t end = has_point ? skip_digits(text, point + 1) : point;
    if (end - start == has_point)
        return false;

    int64_t exponent = 0;
    if (end < text.len &&
        !((text.data[end] | 0x20) == 'e' && parse_int64(slice_tail(text, end + 1), &exponent)))
        return false;

    while (start < end && is_insignificant(text.data[start]))
        start++;
    while (end > start && is_insignificant(text.data[end - 1]))
        end--;
    number->sign = start == end ? 0 : text.data[0] == '-' ? -1 : 1;
    number->digits = slice_at(text.data + start, end - start);
    return !__builtin_add_overflow(exponent, (int64_t)point - (int64_t)start + (start > point),
                                   &number->exponent);
}

static int compare_digits(struct slice a, struct slice b)
{
    size_t i = 0;
    size_t j = 0;
    for (; i < a.len && j < b.len; i++, j++) {
        i += a.data[i] == '.';
        j += b.data[j] == '.';
        if (a.data[i] != b.data[j])
            return a.data[i] - b.data[j];
    }
    return (i < a.len) - (j < b.len);
}

int decimal_compare(const struct decimal *a, const struct decimal *b)
{
    if (a->sign != b->sign)
        return a->sign - b->sign;
    if (a->exponent != b->exponent)
        return a->exponent < b->exponent ? -a->sign : a->sign;
    return a->sign * compare_digits(a->digits, b->digits);
}
