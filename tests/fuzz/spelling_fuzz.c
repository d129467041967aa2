/* The input is taken as a key, which has one valid name, and as a name, which is that of one key at most. */
#include "engine/base/spelling.h"
#include "tests/fuzz/fuzz.h"

static void check_key(struct slice key, enum escape_style style)
{
    struct buffer text = {0};
    struct buffer back = {0};
    const bool shortened = spelling_add(&text, key, style);
    const struct slice name = buffer_slice(&text);
    REQUIRE(name.len > 0 && name.len <= SPELLING_MAX && utf8_valid(name));
    REQUIRE(!memchr(name.data, '/', name.len) && !memchr(name.data, '\0', name.len));
    REQUIRE(style != ESCAPE_ROW || name.data[0] != '.');
    REQUIRE(spelling_parse(&back, name, style) == (shortened ? SPELLING_SHORTENED : SPELLING_WHOLE));
    REQUIRE(slice_starts_with(key, buffer_slice(&back)) && shortened == (back.len < key.len));
    buffer_free(&text);
    buffer_free(&back);
}

static void check_name(struct slice name, enum escape_style style)
{
    struct buffer key = {0};
    struct buffer again = {0};
    if (spelling_parse(&key, name, style) == SPELLING_WHOLE) {
        REQUIRE(!spelling_add(&again, buffer_slice(&key), style));
        REQUIRE(slice_equal(buffer_slice(&again), name));
    }
    buffer_free(&key);
    buffer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum escape_style styles[] = {ESCAPE_ROW, ESCAPE_QUALIFIER};
    for (size_t i = 0; size > 0 && i < sizeof styles / sizeof *styles; i++) {
        check_key(slice_at(data, size), styles[i]);
        check_name(slice_at(data, size), styles[i]);
    }
    return 0;
}
