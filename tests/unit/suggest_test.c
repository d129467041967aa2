#include "engine/base/text/suggest.h"
#include "tests/support/cmocka.h"

static const char *meant_by(const char *typed)
{
    static const char *const words[] = {"get", "put", "scan", "list", "delete", "deleteall", "VERSIONS"};
    struct suggestion suggestion = {.word = slice_of(typed)};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        suggestion_consider(&suggestion, words[i]);
    return suggestion.best;
}

static void the_nearest_word_is_suggested(void **state UNUSED)
{
    assert_string_equal(meant_by("sacn"), "scan");
    assert_string_equal(meant_by("gt"), "get");
    assert_string_equal(meant_by("delete_all"), "deleteall");
    assert_string_equal(meant_by("version"), "VERSIONS");
}

static void a_distant_word_gets_no_suggestion(void **state UNUSED)
{
    assert_null(meant_by("insert"));
    assert_null(meant_by(""));
    assert_null(meant_by("scanscanscanscanscanscanscanscanscanscanscanscanscanscanscanscanscan"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_word_is_suggested),
        cmocka_unit_test(a_distant_word_gets_no_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
