#include "engine/base/escape.h"
#include "engine/base/text/spelling.h"
#include "tests/support/cmocka.h"
#include "tests/support/random.h"

static void assert_escapes(struct slice bytes, enum escape_style style, const char *expected)
{
    struct buffer out = {0};
    escape_bytes(&out, bytes, style);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

static void each_style_escapes_its_own_bytes(void **state UNUSED)
{
    const struct slice bytes = SLICE_LITERAL(".a/b\\c\0\t\x7F 张.");
    assert_escapes(bytes, ESCAPE_FIELD, ".a/b\\x5Cc\\x00\\x09\\x7F 张.");
    assert_escapes(bytes, ESCAPE_QUALIFIER, ".a\\x2Fb\\x5Cc\\x00\\x09\\x7F 张.");
    assert_escapes(bytes, ESCAPE_ROW, "\\x2Ea\\x2Fb\\x5Cc\\x00\\x09\\x7F 张.");
    assert_escapes(slice_at(NULL, 0), ESCAPE_ROW, "");
}

static void only_well_formed_utf8_is_text(void **state UNUSED)
{
    const char *const good[] = {"\xC2\x80", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xF0\x90\x80\x80",
                                "\xF4\x8F\xBF\xBF"};
    const char *const bad[] = {"\x80",
                               "\xC1\xBF",
                               "\xE0\x9F\xBF",
                               "\xED\xA0\x80",
                               "\xF0\x8F\xBF\xBF",
                               "\xF4\x90\x80\x80",
                               "\xF5\x80\x80\x80",
                               "\xE5\xBC",
                               "\xE5\xBCx",
                               "12345678\xFF"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_int_equal(utf8_char_len(slice_of(good[i])), strlen(good[i]));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(utf8_valid(slice_of(bad[i])));
    assert_escapes(slice_of("\xED\xA0\x80"), ESCAPE_FIELD, "\\xED\\xA0\\x80");
}

static void every_byte_is_noticed_at_every_place(void **state UNUSED)
{
    struct buffer out = {0};
    for (unsigned byte = 0; byte < 256; byte++) {
        const bool plain = byte >= 0x20 && byte < 0x7F && byte != '\\' && byte != '/';
        for (size_t place = 0; place < 19; place++) {
            uint8_t text[] = "~ ]0[.abcdefghijklm";
            text[place] = (uint8_t)byte;
            buffer_clear(&out);
            escape_bytes(&out, slice_at(text, 19), ESCAPE_QUALIFIER);
            assert_int_equal(out.len, plain ? 19 : 22);
        }
    }
    buffer_free(&out);
}

static void any_bytes_come_back_from_their_text(void **state UNUSED)
{
    const char *const pieces[] = {"plain text", "\\", "x41", "/", ".", "\n", "张", "\xE5\xBC", "\xFF", "a"};
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        struct buffer bytes = {0};
        struct buffer text = {0};
        struct buffer back = {0};
        for (size_t count = random_below(&random, 12); count > 0; count--)
            buffer_add_text(&bytes, RANDOM_PICK(&random, pieces));
        escape_bytes(&text, buffer_slice(&bytes), (enum escape_style)(round % 3));
        unescape_bytes(&back, buffer_slice(&text));
        assert_true(utf8_valid(buffer_slice(&text)));
        assert_true(slice_equal(buffer_slice(&back), buffer_slice(&bytes)));
        buffer_free(&bytes);
        buffer_free(&text);
        buffer_free(&back);
    }
}

static void other_backslashes_stand_for_themselves(void **state UNUSED)
{
    struct buffer out = {0};
    unescape_bytes(&out, slice_of("\\x4a\\x4B\\d\\\\x41\\xZ1\\x4"));
    assert_string_equal(buffer_text(&out), "JK\\d\\A\\xZ1\\x4");
    buffer_free(&out);
}

static void shown_bytes_are_cut_at_a_whole_character(void **state UNUSED)
{
    struct buffer bytes = {0};
    for (int i = 0; i < 100; i++)
        buffer_add_text(&bytes, "张");
    const struct shown shown = shown_bytes(buffer_slice(&bytes));
    assert_true(utf8_valid(slice_of(shown.text)));
    assert_string_equal(shown.text + strlen(shown.text) - 6, "张...");
    assert_int_equal(strcmp(SHOWN(slice_of("a\n")), "a\\x0A"), 0);
    buffer_free(&bytes);
}

static void only_a_name_of_full_length_counts_as_shortened(void **state UNUSED)
{
    for (int start = 1; start <= 221; start++) {
        struct buffer name = {0};
        struct buffer key = {0};
        buffer_printf(&name, "%0*d\\#%032d", start, 0, 0);
        assert_int_equal(spelling_parse(&key, buffer_slice(&name), ESCAPE_ROW),
                         start > 221 - ESCAPE_BYTES ? SPELLING_SHORTENED : SPELLING_WRONG);
        buffer_free(&name);
        buffer_free(&key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_style_escapes_its_own_bytes),
        cmocka_unit_test(only_well_formed_utf8_is_text),
        cmocka_unit_test(every_byte_is_noticed_at_every_place),
        cmocka_unit_test(any_bytes_come_back_from_their_text),
        cmocka_unit_test(other_backslashes_stand_for_themselves),
        cmocka_unit_test(shown_bytes_are_cut_at_a_whole_character),
        cmocka_unit_test(only_a_name_of_full_length_counts_as_shortened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
