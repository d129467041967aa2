/* A session on a scratch store that has the table t, whose family f keeps 5 versions and g one. */
#pragma once

#include <unistd.h>

#include "engine/command/session.h"
#include "tests/support/scratch_store.h"

static struct scratch_store *scratch;
static struct session *session;
static struct sender sender;
static uint64_t replies_taken;
static struct buffer replied; /* to the last input */

static inline void restart_session(struct session_options options)
{
    session_free(session);
    session = session_new(scratch->store, &options);
    replies_taken = 0;
}

static inline int feed(struct slice input)
{
    return session_feed(session, input, &sender, &scratch->call);
}

static inline const char *take_replies(void)
{
    buffer_clear(&replied);
    for (size_t before = SIZE_MAX; replied.len != before;) {
        before = replied.len;
        assert_succeeds(session_read(session, replies_taken + before, 50000, &replied, &scratch->call),
                        &scratch->call.error);
    }
    replies_taken += replied.len;
    return buffer_text(&replied);
}

/* Runs the input in a fresh session, so that it begins at line 1. */
static inline int run_in(const char *table, const char *input)
{
    restart_session((struct session_options){.table = table, .replies_read = true});
    int rc = feed(slice_of(input));
    if (rc == 0)
        rc = session_finish(session, &sender, &scratch->call);
    take_replies();
    return rc;
}

static inline const char *ask(const char *input)
{
    if (run_in(NULL, input) < 0)
        fail_msg("%.200s: %s", input, buffer_text(&replied));
    return buffer_text(&replied);
}

static inline void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in: %.2000s", part, text);
}

static inline void assert_refused(const char *input, int code, const char *part)
{
    const int rc = run_in(NULL, input);
    if (rc != -code)
        fail_msg("%.200s gave %d and not %d: %s", input, -rc, code, buffer_text(&replied));
    assert_has(buffer_text(&replied), "ERROR: ");
    assert_has(buffer_text(&replied), part);
}

/* The values that the input's replies show, with spaces between them. */
static inline void assert_values(const char *input, const char *expected)
{
    struct buffer values = {0};
    for (const char *at = ask(input); (at = strstr(at, "value=")); at += strcspn(at, "\n")) {
        at += strlen("value=");
        buffer_printf(&values, "%s%.*s", values.len > 0 ? " " : "", (int)strcspn(at, "\n"), at);
    }
    assert_string_equal(buffer_text(&values), expected);
    buffer_free(&values);
}

static inline int scratch_session_setup(void **state)
{
    setenv("TZ", "UTC", 1);
    scratch_store_setup(state);
    scratch = *state;
    scratch->call.sees_scratch = false;
    sender = (struct sender){.process = getpid()};
    ask("create t, {NAME => f, VERSIONS => 5}, g");
    return 0;
}

static inline int scratch_session_teardown(void **state)
{
    session_free(session);
    session = NULL;
    buffer_free(&replied);
    return scratch_store_teardown(state);
}

#define SESSION_TEST(test)                                                                                   \
    cmocka_unit_test_setup_teardown(test, scratch_session_setup, scratch_session_teardown)
