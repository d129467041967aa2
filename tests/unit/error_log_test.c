#include <stdio.h>

#include "engine/base/system/error_log.h"
#include "tests/support/cmocka.h"

static char echoed[256];

static void echo(const char *line)
{
    (void)snprintf(echoed, sizeof echoed, "%s", line);
}

static void the_last_hundred_lines_are_kept_in_order(void **state UNUSED)
{
    struct error_log *log = error_log_new(NULL);
    char message[32];
    for (int i = 0; i < 250; i++) {
        (void)snprintf(message, sizeof message, "%d", i);
        error_log_add(log, "/t", message);
    }
    struct buffer out = {0};
    error_log_read(log, &out);
    int number = 150;
    for (struct slice line, rest = buffer_slice(&out); slice_cut(rest, '\n', &line, &rest); number++) {
        const size_t len = (size_t)snprintf(message, sizeof message, " /t: %d", number);
        assert_true(line.len > len && slice_is(slice_tail(line, line.len - len), message));
    }
    assert_int_equal(number, 250);
    buffer_free(&out);
    error_log_free(log);
}

static void a_path_cannot_forge_a_line(void **state UNUSED)
{
    struct error_log *log = error_log_new(echo);
    error_log_add(log, "/a\nb\\x2F", "bad\x1B");
    assert_string_equal(strchr(echoed, ' '), " /a\\x0Ab\\x2F: bad\\x1B");
    error_log_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_hundred_lines_are_kept_in_order),
        cmocka_unit_test(a_path_cannot_forge_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
