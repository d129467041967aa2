#include <stdlib.h>
#include <time.h>

#include "engine/base/text/number.h"
#include "tests/support/cmocka.h"

static void integers_are_whole_and_in_range(void **state UNUSED)
{
    const int64_t numbers[] = {0, 9, 10, -1, 1000000000000000000, INT64_MAX, INT64_MIN};
    const char *const bad[] = {"",
                               "-",
                               "+-1",
                               " 1",
                               "1 ",
                               "1.0",
                               "9223372036854775808",
                               "-9223372036854775809",
                               "18446744073709551617"};
    int64_t number;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct buffer text = {0};
        format_int64(&text, numbers[i]);
        assert_true(strtoll(buffer_text(&text), NULL, 10) == numbers[i]);
        assert_true(parse_int64(buffer_slice(&text), &number) && number == numbers[i]);
        buffer_free(&text);
    }
    assert_true(parse_int64(slice_of("+007"), &number) && number == 7);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_int64(slice_of(bad[i]), &number));
}

static int64_t size_of(const char *text)
{
    uint64_t bytes;
    return parse_size(slice_of(text), &bytes) ? (int64_t)bytes : -1;
}

static void sizes_take_binary_units(void **state UNUSED)
{
    const char *const bad[] = {"", "M", "-1", "1iB", "1Ki", "1KBB", "1.", "16777216T", "1X"};
    assert_int_equal(size_of("512"), 512);
    assert_int_equal(size_of("512B"), 512);
    assert_int_equal(size_of("64kb"), 65536);
    assert_int_equal(size_of("2MiB"), 2097152);
    assert_int_equal(size_of("1.5G"), 1610612736);
    assert_int_equal(size_of("1T"), 1099511627776);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(size_of(bad[i]), -1);
}

static int64_t duration_of(const char *text)
{
    int64_t ms;
    return parse_duration(slice_of(text), 1000, &ms) ? ms : -1;
}

static void durations_take_units(void **state UNUSED)
{
    const char *const bad[] = {"", "s", "-1", "1w", "1M", "1 s", "9223372036854776s"};
    assert_int_equal(duration_of("90"), 90000);
    assert_int_equal(duration_of("5ms"), 5);
    assert_int_equal(duration_of("15m"), 900000);
    assert_int_equal(duration_of("1.5h"), 5400000);
    assert_int_equal(duration_of("7d"), 604800000);
    assert_int_equal(duration_of("0.0001s"), 1);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(duration_of(bad[i]), -1);
}

static int use_central_european_time(void **state UNUSED)
{
    const int rc = setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    return rc;
}

static int64_t time_of(const char *text)
{
    int64_t ms;
    return parse_timestamp(slice_of(text), &ms) ? ms : -1;
}

static void times_are_local_unless_they_name_a_zone(void **state UNUSED)
{
    const char *const bad[] = {
        "2023-02-29",       "2024-00-01",         "2024-05-00",         "2024-5-1",           "2024-05-01T",
        "2024-05-01T24:00", "2024-05-01T10:20.5", "2024-05-01T10:20+1", "2024-05-01T10:20Zx", "today"};
    assert_int_equal(time_of("1714558830123"), 1714558830123);
    assert_int_equal(time_of("2024-05-01T10:20:30.123Z"), 1714558830123);
    assert_int_equal(time_of("2024-05-01 12:20:30.123999"), 1714558830123);
    assert_int_equal(time_of("2024-05-01T05:50:30,123-04:30"), 1714558830123);
    assert_int_equal(time_of("2024-05-01T18:20+0800"), 1714558800000);
    assert_int_equal(time_of("2024-01-01"), 1704063600000);
    assert_int_equal(time_of("2024-01"), 1704063600000);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(time_of(bad[i]), -1);
}

static void assert_prints(int64_t ms, const char *expected)
{
    struct buffer text = {0};
    format_timestamp(&text, ms);
    assert_string_equal(buffer_text(&text), expected);
    assert_int_equal(time_of(expected), ms);
    buffer_free(&text);
}

static void a_printed_time_reads_back_exactly(void **state UNUSED)
{
    assert_prints(1714558830123, "2024-05-01T12:20:30.123");
    assert_prints(1714558830000, "2024-05-01T12:20:30");
    assert_prints(1714558800000, "2024-05-01T12:20");
    assert_prints(10, "1970-01-01T01:00:00.010");
    assert_prints(1729989000000, "2024-10-27T02:30");
    assert_prints(1729992600000, "2024-10-27T02:30+01:00");
    assert_prints(1711846800000, "2024-03-31T03:00");
    assert_prints(INT64_MAX - 1, "9223372036854775806");
}

static void a_ttl_is_a_duration_above_zero_or_forever_in_any_case(void **state UNUSED)
{
    int64_t ms;
    assert_true(parse_ttl(slice_of("90"), 1000, &ms) && ms == 90000);
    assert_true(parse_ttl(slice_of("FOREVER"), 1000, &ms) && ms == 0);
    assert_true(parse_ttl(slice_of("2m"), 1, &ms) && ms == 120000);
    assert_true(parse_ttl(slice_of("Forever"), 1, &ms) && ms == 0);
    assert_false(parse_ttl(slice_of("0s"), 1, &ms));
    assert_false(parse_ttl(slice_of(""), 1, &ms));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ttl_is_a_duration_above_zero_or_forever_in_any_case),
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(sizes_take_binary_units),
        cmocka_unit_test(durations_take_units),
        cmocka_unit_test(times_are_local_unless_they_name_a_zone),
        cmocka_unit_test(a_printed_time_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, use_central_european_time, NULL);
}
