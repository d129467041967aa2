#include "engine/base/escape.h"
#include "tests/support/cmocka.h"

static void assert_ends_with(const struct error *err, const char *end)
{
    assert_true(utf8_valid(slice_of(err->message)));
    assert_string_equal(err->message + strlen(err->message) - strlen(end), end);
}

static void a_long_message_keeps_its_cause_and_whole_characters(void **state UNUSED)
{
    struct buffer path = {0};
    for (int i = 0; i < 300; i++)
        buffer_add_text(&path, "张");
    struct error err;
    for (int skew = 0; skew < 3; skew++) {
        error_describe(&err, -EINVAL, REASON_NONE, "%*s%s", skew, "", buffer_text(&path));
        assert_ends_with(&err, "张...");
        error_prefix(&err, "line 1");
        assert_ends_with(&err, "张...");
        error_system(&err, -ENOENT, "%*s%s", skew, "", buffer_text(&path));
        assert_ends_with(&err, "张...: No such file or directory");
        error_describe(&err, -EINVAL, REASON_NONE, "the cause");
        error_prefix(&err, "%*s%s", skew, "", buffer_text(&path));
        assert_ends_with(&err, "张...: the cause");
    }
    buffer_free(&path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_message_keeps_its_cause_and_whole_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
