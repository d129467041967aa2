#include "engine/base/number.h"
#include "engine/filter/decimal.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice input = slice_at(data, size);
    struct buffer text = {0};
    int64_t number;
    int64_t again;
    uint64_t bytes;
    struct decimal decimal;
    struct decimal printed;
    const bool is_decimal = decimal_parse(input, &decimal);
    if (parse_int64(input, &number)) {
        format_int64(&text, number);
        REQUIRE(parse_int64(buffer_slice(&text), &again) && again == number);
        REQUIRE(is_decimal && decimal_parse(buffer_slice(&text), &printed) &&
                decimal_compare(&decimal, &printed) == 0);
    }
    double quick;
    if (decimal_read_short(input, &quick)) {
        buffer_set(&text, input);
        REQUIRE(is_decimal && quick == strtod(buffer_text(&text), NULL));
    }
    if (parse_timestamp(input, &number)) {
        buffer_clear(&text);
        format_timestamp(&text, number);
        REQUIRE(parse_timestamp(buffer_slice(&text), &again) && again == number);
    }
    REQUIRE(!parse_duration(input, 1000, &number) || number >= 0);
    REQUIRE(!parse_size(input, &bytes) || !parse_int64(input, &number) || bytes == (uint64_t)number);
    buffer_free(&text);
    return 0;
}
