/* Numbers, times and the values of settings: what is taken and then printed reads back the same. */
#include <time.h>

#include "engine/base/text/decimal.h"
#include "engine/base/text/number.h"
#include "engine/model/settings.h"
#include "tests/fuzz/fuzz.h"

/* A zone whose clocks skip and repeat an hour. */
__attribute__((constructor)) static void choose_zone(void)
{
    setenv("TZ", "NST3:30NDT,M3.2.0,M11.1.0", 1);
    tzset();
}

static void check_numbers(struct slice input, struct buffer *text)
{
    int64_t number;
    int64_t again;
    uint64_t bytes;
    double quick;
    struct decimal decimal;
    struct decimal printed;
    const bool is_decimal = decimal_parse(input, &decimal);
    if (parse_int64(input, &number)) {
        format_int64(text, number);
        REQUIRE(parse_int64(buffer_slice(text), &again) && again == number);
        REQUIRE(is_decimal && decimal_parse(buffer_slice(text), &printed) &&
                decimal_compare(&decimal, &printed) == 0);
    }
    if (decimal_read_short(input, &quick)) {
        buffer_set(text, input);
        REQUIRE(is_decimal && quick == strtod(buffer_text(text), NULL));
    }
    if (parse_timestamp(input, &number)) {
        buffer_clear(text);
        format_timestamp(text, number);
        REQUIRE(parse_timestamp(buffer_slice(text), &again) && again == number);
    }
    REQUIRE(!parse_duration(input, 1000, &number) || number >= 0);
    REQUIRE(!parse_size(input, &bytes) || !parse_int64(input, &number) || bytes == (uint64_t)number);
}

static void check_setting(const char *name, struct slice value, struct buffer *text)
{
    struct arena arena = {0};
    struct family_schema given = {0};
    struct family_schema pasted = {0};
    struct error err;
    const int rc = family_set(&given, slice_of(name), value, &arena, NULL, &err);
    REQUIRE(rc == 0 || rc == -EINVAL);
    buffer_clear(text);
    if (rc == 0) {
        REQUIRE(family_describe_setting(&given, name, text));
        REQUIRE(family_set(&pasted, slice_of(name), buffer_slice(text), &arena, NULL, &err) == 0);
        REQUIRE(strcmp(settings_get(&given.settings, name), settings_get(&pasted.settings, name)) == 0);
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = {0};
    check_numbers(slice_at(data, size), &text);
    check_setting("TTL", slice_at(data, size), &text);
    check_setting("BLOCKSIZE", slice_at(data, size), &text);
    buffer_free(&text);
    return 0;
}
