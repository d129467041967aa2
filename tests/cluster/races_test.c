/* Races that are too brief to be met by chance. The linker sends three of the client's inner calls through
 * this file (see meson.build), so that a test can let another client act at just the worst moment. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/hbase/locate/multi.h"
#include "engine/hbase/locate/procedure.h"
#include "engine/open/open.h"
#include "tests/support/call.h"
#include "tests/support/scratch_store.h"

#define ROW "r"

static char table[64];
static struct scratch_store ours = {.call = {ALLOWED}}; /* neither has a sandbox */
static struct scratch_store rival = {.call = {ALLOWED}};

/* What happens around the next conditional write. */
static struct race {
    void (*rival_acts)(void);
    bool applied_first; /* our write is applied before the rival acts, and is then sent again */
    bool maybe_applied; /* our first attempt seems to have gone unanswered */
} race;

static const char *interrupt_after; /* the method of a procedure, or NULL */

/* ---- The calls that are intercepted ---- */

__typeof__(multi_call) real_multi_call __asm__("__real_multi_call");
__typeof__(multi_call) raced_multi_call __asm__("__wrap_multi_call");
__typeof__(procedure_with) real_procedure_with __asm__("__real_procedure_with");
__typeof__(procedure_with) interrupted_procedure_with __asm__("__wrap_procedure_with");
__typeof__(procedure_on) real_procedure_on __asm__("__real_procedure_on");
__typeof__(procedure_on) interrupted_procedure_on __asm__("__wrap_procedure_on");

int raced_multi_call(struct rpc_context *rpc, const char *name, struct slice row, struct multi *multi,
                     struct slice cells, struct arena *arena, struct action_result *results)
{
    if (race.rival_acts && multi->region.condition) {
        const struct race now = race;
        race = (struct race){0};
        if (now.applied_first)
            assert_int_equal(real_multi_call(rpc, name, row, multi, cells, arena, results), 1);
        now.rival_acts();
        rpc->maybe_applied |= now.maybe_applied;
    }
    return real_multi_call(rpc, name, row, multi, cells, arena, results);
}

/* The cluster has carried the procedure out, but the caller is interrupted before it hears so. */
static int interrupt(struct rpc_context *rpc, const char *method, int rc)
{
    if (!interrupt_after || strcmp(method, interrupt_after) != 0)
        return rc;
    interrupt_after = NULL;
    rpc->call->cancelled = true;
    return call_check_cancelled(rpc->call);
}

int interrupted_procedure_with(struct rpc_context *rpc, const char *method, struct slice subject,
                               const struct slice *details, size_t count, struct arena *arena)
{
    return interrupt(rpc, method, real_procedure_with(rpc, method, subject, details, count, arena));
}

int interrupted_procedure_on(struct rpc_context *rpc, const char *method, struct slice subject,
                             struct arena *arena)
{
    return interrupt(rpc, method, real_procedure_on(rpc, method, subject, arena));
}

/* ---- Helpers ---- */

static void delete_column(struct scratch_store *store, const char *column)
{
    const struct operation operation = {OPERATION_DELETE, .column = column_parse(slice_of(column))};
    const struct mutation mutation = {slice_of(ROW), &operation, .count = 1};
    assert_succeeds(store_mutate(store->store, table, &mutation, 1, NULL, &store->call), &store->call.error);
}

/* Returns the values of the column's versions, newest first, with nothing between them. */
static const char *values_of(const char *name)
{
    const struct slice key = slice_of(ROW);
    const struct column column = column_parse(slice_of(name));
    const struct selection selection = {&column, 1, .versions = ALL_VERSIONS};
    struct rows rows;
    assert_succeeds(store_get(rival.store, table, &key, 1, &selection, &rival.arena, &rows, &rival.call),
                    &rival.call.error);
    struct buffer values = {0};
    for (size_t i = 0; i < rows.rows[0].count; i++)
        buffer_add(&values, rows.rows[0].cells[i].value);
    const char *text = arena_text(&rival.arena, buffer_slice(&values));
    buffer_free(&values);
    return text;
}

/* ---- The tests ---- */

static void an_interrupted_rmdir_leaves_the_table_enabled_and_writable(void **state UNUSED)
{
    static const char *const steps[] = {"ModifyTable", "DisableTable"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct call call = {ALLOWED};
        interrupt_after = steps[i];
        assert_int_equal(
            store_administer(ours.store, &(struct admin){ADMIN_DROP_EMPTY_TABLE, .table = table}, &call),
            -EINTR);
        scratch_put(&rival, table, ROW, "f:a", slice_of("v"), 0);
        delete_column(&rival, "f:a");
    }
}

static void rival_writes_a_newer_version(void)
{
    scratch_put(&rival, table, ROW, "f:dated", slice_of("N"), 0);
}

static void a_doubtful_put_at_an_old_timestamp_ends_up_applied(void **state UNUSED)
{
    scratch_put(&ours, table, ROW, "f:dated", slice_of("3"), 3000);
    race = (struct race){rival_writes_a_newer_version, .applied_first = false, .maybe_applied = true};
    scratch_put(&ours, table, ROW, "f:dated", slice_of("2"), 2000);
    assert_string_equal(values_of("f:dated"), "N32");

    race = (struct race){rival_writes_a_newer_version, .applied_first = true, .maybe_applied = true};
    scratch_put(&ours, table, ROW, "f:dated", slice_of("1"), 1000);
    assert_string_equal(values_of("f:dated"), "NN321");
}

static void rival_makes_and_deletes_the_target(void)
{
    scratch_put(&rival, table, ROW, "f:target", slice_of("brief"), 0);
    delete_column(&rival, "f:target");
}

static void a_move_that_a_new_marker_hides_is_not_reported_as_done(void **state UNUSED)
{
    const struct place from = {table, slice_of(ROW), column_parse(slice_of("f:source"))};
    const struct place to = {table, slice_of(ROW), column_parse(slice_of("f:target"))};
    scratch_put(&ours, table, ROW, "f:source", slice_of("v"), 1000);
    race = (struct race){.rival_acts = rival_makes_and_deletes_the_target};
    assert_int_equal(store_move(ours.store, &from, &to, false, &ours.call), -EIO);
    assert_int_equal(ours.call.error.reason, REASON_OUTCOME_UNKNOWN);
    assert_string_equal(values_of("f:target"), "");
}

static int open_stores(void **state UNUSED)
{
    const struct store_options options = {.cluster.writable = true};
    const char *address = getenv("CELLFS_CLUSTER");
    assert_non_null(address);
    assert_succeeds(store_open(address, &options, &ours.store, &ours.call.error), &ours.call.error);
    assert_succeeds(store_open(address, &options, &rival.store, &rival.call.error), &rival.call.error);
    (void)snprintf(table, sizeof table, "default:races%" PRId64, store_now(ours.store));
    scratch_create_table(&ours, table, "f", "10");
    return 0;
}

static int close_stores(void **state UNUSED)
{
    assert_succeeds(store_close(ours.store, &ours.call.error), &ours.call.error);
    assert_succeeds(store_close(rival.store, &rival.call.error), &rival.call.error);
    arena_free(&ours.arena);
    arena_free(&rival.arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupted_rmdir_leaves_the_table_enabled_and_writable),
        cmocka_unit_test(a_doubtful_put_at_an_old_timestamp_ends_up_applied),
        cmocka_unit_test(a_move_that_a_new_marker_hides_is_not_reported_as_done),
    };
    return cmocka_run_group_tests(tests, open_stores, close_stores);
}
