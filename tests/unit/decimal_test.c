#include "engine/base/text/decimal.h"
#include "tests/support/cmocka.h"

static int order_of(const char *a, const char *b)
{
    struct decimal first;
    struct decimal second;
    assert_true(decimal_parse(slice_of(a), &first));
    assert_true(decimal_parse(slice_of(b), &second));
    const int order = decimal_compare(&first, &second);
    return (order > 0) - (order < 0);
}

static void numbers_compare_exactly(void **state UNUSED)
{
    static const char *const ascending[] = {
        "-1e400",
        "-9223372036854775808",
        "-9223372036854775807",
        "-10",
        "-9.5",
        "-.01",
        "0",
        "1e-400",
        "0.05",
        "0.5",
        "1",
        "1.000000000000000000001",
        "10.01",
        "10.1",
        "9007199254740992",
        "9007199254740992.5",
        "9007199254740993",
    };
    for (size_t i = 0; i < COUNT_OF(ascending); i++)
        for (size_t j = 0; j < COUNT_OF(ascending); j++)
            assert_int_equal(order_of(ascending[i], ascending[j]), (i > j) - (i < j));
}

static void spelling_does_not_matter(void **state UNUSED)
{
    static const char *const pairs[][2] = {
        {"0", "-0.00"}, {"0e9", "+0"}, {"120", "1.2E+2"}, {"007", "7."}, {".05", "50e-3"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_int_equal(order_of(pairs[i][0], pairs[i][1]), 0);
}

static void other_text_is_no_number(void **state UNUSED)
{
    static const char *const texts[] = {"",   "-",   ".",     "e5",   "1e",  "1e1.5", " 1",
                                        "1 ", "1,5", "1.2.3", "0x10", "nan", "inf"};
    struct decimal number;
    double quick;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(decimal_parse(slice_of(texts[i]), &number) ||
                     decimal_read_short(slice_of(texts[i]), &quick));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_compare_exactly),
        cmocka_unit_test(spelling_does_not_matter),
        cmocka_unit_test(other_text_is_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
