#include "engine/base/escape.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice bytes = slice_at(data, size);
    struct buffer text = {0};
    struct buffer back = {0};
    for (enum escape_style style = ESCAPE_FIELD; style <= ESCAPE_ROW; style++) {
        buffer_clear(&text);
        buffer_clear(&back);
        escape_bytes(&text, bytes, style);
        unescape_bytes(&back, buffer_slice(&text));
        REQUIRE(slice_equal(buffer_slice(&back), bytes));
        REQUIRE(utf8_valid(buffer_slice(&text)));
        for (size_t i = 0; i < text.len; i++)
            REQUIRE(text.data[i] >= ' ' && text.data[i] != 0x7F &&
                    (style == ESCAPE_FIELD || text.data[i] != '/'));
    }
    buffer_clear(&back);
    unescape_bytes(&back, bytes);
    REQUIRE(back.len <= size);
    REQUIRE(utf8_valid(slice_of(SHOWN(bytes))));
    buffer_free(&text);
    buffer_free(&back);
    return 0;
}
