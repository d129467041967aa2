#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/open/open.h"
#include "tests/model/run.h"
#include "tests/support/call.h"

bool run_fail(struct model_run *run, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    buffer_printf(&run->log, "WRONG: %s\n", text);
    return false;
}

bool run_expect(struct model_run *run, const char *what, int rc, int expected)
{
    return rc == expected || run_fail(run, "%s returned %d (%s), not %d", what, rc,
                                      rc < 0 ? run->call.error.message : "success", expected);
}

static bool play_wait(struct model_run *run, const struct action *action)
{
    run->subject->advance_clock(run->subject->context, action->ms);
    const int64_t now = store_now(run->store);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        reference_advance(&run->world.tables[i], now);
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++)
        reference_advance(&run->world.snapshots[i], now);
    return true;
}

static bool check_all_tables(struct model_run *run)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (!check_table(run, i, (struct key_range){0}))
            return false;
    return true;
}

bool run_play(struct model_run *run, const struct action *action)
{
    static bool (*const players[ACTION_KINDS])(struct model_run *, const struct action *) = {
        [ACTION_MUTATE] = play_mutations,
        [ACTION_MOVE] = play_move,
        [ACTION_LOAD] = play_load,
        [ACTION_WAIT] = play_wait,
        [ACTION_GET] = check_get,
        [ACTION_SCAN] = check_scan,
        [ACTION_FILTER] = check_filter,
        [ACTION_OPEN_CURSOR] = check_cursor,
        [ACTION_READ_CURSOR] = check_cursor,
        [ACTION_SEEK_CURSOR] = check_cursor,
        [ACTION_FORK_CURSOR] = check_cursor,
        [ACTION_CREATE] = play_schema,
        [ACTION_ALTER] = play_schema,
        [ACTION_UPKEEP] = play_upkeep,
        [ACTION_TRUNCATE] = play_truncate,
        [ACTION_DROP] = play_drop,
        [ACTION_RENAME] = play_rename,
        [ACTION_SNAPSHOT] = play_snapshot,
        [ACTION_CLONE] = play_clone,
        [ACTION_RESTORE] = play_restore,
        [ACTION_REOPEN] = play_reopen,
    };
    arena_reset(&run->scratch);
    /* Reading everything after each large change points at the action that did the damage. */
    const bool large = action->kind >= ACTION_CREATE || action->kind == ACTION_LOAD;
    return players[action->kind](run, action) && (!large || check_all_tables(run));
}

static bool play_all(struct model_run *run, uint64_t seed, size_t steps)
{
    struct history history;
    history_start(&history, seed, &run->arena);
    play_wait(run, &(struct action){.ms = 0});
    for (size_t step = 0; step < steps; step++) {
        const struct action action = history_next(&history, &run->world);
        buffer_printf(&run->log, "%4zu at %" PRId64 ": ", step, store_now(run->store));
        action_describe(&action, &run->log);
        buffer_add_byte(&run->log, '\n');
        if (!(run->subject->play ? run->subject->play : run_play)(run, &action))
            return false;
    }
    return check_all_tables(run);
}

void run_free(struct model_run *run)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        reference_free(&run->world.tables[i]);
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++)
        reference_free(&run->world.snapshots[i]);
    arena_free(&run->arena);
    arena_free(&run->scratch);
    buffer_free(&run->log);
}

bool drive_history(const struct subject *subject, uint64_t seed, size_t steps)
{
    struct model_run run = {.subject = subject, .call = {ALLOWED}};
    bool right =
        run_expect(&run, "store_open",
                   store_open(subject->address, &subject->options, &run.store, &run.call.error), 0) &&
        play_all(&run, seed, steps);
    for (size_t i = 0; i < CURSOR_COUNT; i++)
        close_cursor(&run, i);
    if (run.store)
        right &= run_expect(&run, "store_close", store_close(run.store, &run.call.error), 0);
    if (!right)
        (void)fprintf(stderr, "%sThe history with the seed %" PRIu64 " failed.\n", buffer_text(&run.log),
                      seed);
    run_free(&run);
    return right;
}
