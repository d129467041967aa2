#include "engine/filter/comparison.h"

#include "engine/base/escape.h"
#include "engine/base/number.h"

int comparison_prepare(const struct comparison *test, struct prepared_operand *prepared, struct error *err)
{
    if (comparator_searches(test->comparator))
        return pattern_compile(test->operand, test->comparator, &prepared->pattern, err);
    if (test->comparator != COMPARATOR_NUMBER)
        return 0;
    if (!decimal_parse(test->operand, &prepared->number))
        return error_set(err, -EINVAL, "%s is not a number", SHOWN(test->operand));
    prepared->is_integer = parse_int64(test->operand, &prepared->integer);
    return 0;
}

static bool order_passes(enum relation relation, int order)
{
    return (unsigned)relation >> (1 + (order > 0) - (order < 0)) & 1;
}

/* Reads the commonest kind of number, a few plain digits, faster than a parser that must refuse overflow. */
static bool read_small_number(struct slice text, int64_t *number)
{
    if (text.len == 0 || text.len > 18)
        return false;
    int64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        const unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9)
            return false;
        sum = sum * 10 + digit;
    }
    *number = sum;
    return true;
}

static bool number_passes(const struct comparison *test, struct slice subject)
{
    const struct prepared_operand *operand = test->prepared;
    int64_t integer;
    if (operand->is_integer && read_small_number(subject, &integer))
        return order_passes(test->relation, (integer > operand->integer) - (integer < operand->integer));
    struct decimal number;
    return decimal_parse(subject, &number) &&
           order_passes(test->relation, decimal_compare(&number, &operand->number));
}

bool comparison_passes(const struct comparison *test, struct slice subject, struct matcher *matcher)
{
    if (test->comparator == COMPARATOR_NUMBER)
        return number_passes(test, subject);
    if (comparator_searches(test->comparator))
        return order_passes(test->relation, !pattern_search(test->prepared->pattern, subject, matcher));
    if (test->comparator == COMPARATOR_BINARY_PREFIX)
        subject = slice_head(subject, test->operand.len);
    if (test->relation == RELATION_EQUAL)
        return short_slices_equal(subject, test->operand);
    return order_passes(test->relation, slice_compare(subject, test->operand));
}

/* What every match of a regular expression such as ^user42-.* begins with. */
static struct slice anchored_prefix(struct slice regex)
{
    if (regex.len == 0 || regex.data[0] != '^' || memchr(regex.data, '|', regex.len))
        return slice_of("");
    regex = slice_tail(regex, 1);
    size_t len = 0;
    while (len < regex.len && regex.data[len] < 0x80 && !strchr("\\^$.[()?*+{", regex.data[len]))
        len++;
    /* What follows may make the last character optional. */
    const bool certain = len == 0 || len == regex.len || strchr(".[$", regex.data[len]);
    return slice_head(regex, certain ? len : len - 1);
}

bool comparison_bounds(const struct comparison *test, struct arena *arena, struct key_range *range)
{
    *range = (struct key_range){0};
    if (test->comparator == COMPARATOR_REGEX && test->relation == RELATION_EQUAL)
        *range = key_range_of_prefix(anchored_prefix(test->operand), arena);
    if (test->comparator != COMPARATOR_BINARY && test->comparator != COMPARATOR_BINARY_PREFIX)
        return true;

    const struct key_range equal =
        test->comparator == COMPARATOR_BINARY
            ? (struct key_range){test->operand, key_successor(test->operand, arena)}
            : key_range_of_prefix(test->operand, arena);
    if ((test->relation == RELATION_LESS && equal.start.len == 0) ||
        (test->relation == RELATION_GREATER && equal.stop.len == 0))
        return false;
    if (!(test->relation & RELATION_LESS))
        range->start = test->relation & RELATION_EQUAL ? equal.start : equal.stop;
    if (!(test->relation & RELATION_GREATER))
        range->stop = test->relation & RELATION_EQUAL ? equal.stop : equal.start;
    return true;
}
