/* Imports that are too large for their memory, or that are written while they are still being read. */
#include "tests/support/transfer_fixture.h"

#define ROWS 60000

static int open_with_memory(void **state, size_t memory_bytes)
{
    struct scratch_store *scratch = scratch_store_open((struct store_options){.memory_bytes = memory_bytes});
    struct fixture *fixture = *state = ARENA_NEW(&scratch->arena, struct fixture, 1);
    *fixture = (struct fixture){.scratch = scratch, .store = scratch->store, .call = {ALLOWED}};
    create_table(fixture, TABLE, "cf");
    return 0;
}

/* The rows spill in more runs than one merge takes. */
static int with_little_memory(void **state)
{
    return open_with_memory(state, 512 * KIB);
}

/* There is enough for a thread to write in the background, but the rows still spill. */
static int with_some_memory(void **state)
{
    return open_with_memory(state, 28 * MIB);
}

static void add_rows(struct buffer *file, size_t step)
{
    buffer_add_text(file, "row,cf:a,cf:b\n");
    for (size_t i = 0; i < ROWS; i++)
        buffer_printf(file, "k%06zu,%040zu,x\n", i * step % ROWS, i * step % ROWS);
}

static int import_file(struct fixture *fixture, const char *path, const struct buffer *file)
{
    return import_in_steps(fixture, TABLE, path, buffer_slice(file), 100000);
}

static void rows_arrive_whole_in_any_order(void **state)
{
    struct fixture *fixture = *state;
    struct buffer sorted = {0};
    add_rows(&sorted, 1);
    for (size_t step = 1; step < 10000; step += 7918) {
        struct buffer file = {0};
        add_rows(&file, step);
        assert_ok(fixture, import_file(fixture, "f.csv", &file));
        assert_string_equal(fixture->call.error.message, "imported 60000 rows, keyed by row");
        assert_true(slice_is(buffer_slice(&sorted), scan(fixture, "rows.csv")));
        truncate_table(fixture, TABLE);
        buffer_free(&file);
    }
    buffer_free(&sorted);
    assert_int_equal(store_budget(fixture->store)->lent_bytes, 0);
}

static void a_key_that_repeats_at_the_very_end_is_found(void **state)
{
    struct fixture *fixture = *state;
    struct buffer file = {0};
    add_rows(&file, 1);
    buffer_add_text(&file, "k000007,,y\n");
    assert_int_equal(import_file(fixture, "f.csv", &file), -EINVAL);
    assert_contains(fixture->call.error.message,
                    "line 60002: the key k000007 repeats, with another cf:b than on line 9");
    assert_string_equal(scan(fixture, "count"), "0\n");

    assert_ok(fixture, import_file(fixture, "repeats=last/f.csv", &file));
    assert_string_equal(fixture->call.error.message,
                        "imported 60000 rows, keyed by row; 1 line merged with another of the same key");
    assert_string_equal(scan(fixture, "where=cf:b=y/keys"), "k000007\n");
    assert_string_equal(scan(fixture, "where=cf:a>=0/count"), "60000\n");
    buffer_free(&file);
}

/* A sync of a sorted file compares with the table while the file is still arriving. */
static void a_sync_undoes_what_changed_while_it_was_open(void **state)
{
    static const char *const counts[] = {": 0 added, 0 changed, 0 removed", ": 0 added, 1 changed, 1 removed",
                                         ": 0 added, 1 changed, 0 removed"};
    struct fixture *fixture = *state;
    struct buffer file = {0};
    add_rows(&file, 1);
    import_text(fixture, "f.csv", "row,cf:a\nk000001,old\nz,old\n");
    assert_ok(fixture, import_file(fixture, "sync/f.csv", &file));
    assert_contains(fixture->call.error.message, ": 59999 added, 1 changed, 1 removed");
    for (size_t change = 0; change < COUNT_OF(counts); change++) {
        struct importer *importer;
        struct progress progress;
        assert_ok(fixture, importer_open(fixture->store, TABLE, "sync/", slice_of("f.csv"), &importer,
                                         &fixture->call));
        assert_ok(fixture, importer_feed(importer, buffer_slice(&file), &fixture->call));
        if (change == 1) {
            scratch_put(fixture->scratch, TABLE, "k000002", "cf:b", slice_of("put"), 0);
            scratch_put(fixture->scratch, TABLE, "a", "cf:b", slice_of("put"), 0);
        } else if (change == 2) {
            import_text(fixture, "f.csv", "row,cf:b\nk000003,imported\n");
        }
        assert_ok(fixture, importer_commit(importer, &fixture->call));
        importer_progress(importer, &progress);
        importer_close(importer);
        assert_contains(progress.outcome.message, counts[change]);
        assert_true(slice_is(buffer_slice(&file), scan(fixture, "rows.csv")));
    }
    buffer_free(&file);
}

static void a_row_of_many_lines_keeps_the_last_value_of_each_cell(void **state)
{
    struct fixture *fixture = *state;
    struct buffer file = {0};
    struct buffer expected = {0};
    for (size_t i = 0; i < ROWS; i++)
        buffer_printf(&file, "{\"id\":\"k\",\"c%05zu\":%zu,\"last\":%zu}", i * 7 % (ROWS / 2), i / (ROWS / 2),
                      i);
    buffer_add_text(&expected, "{\"row\":\"k\"");
    for (size_t i = 0; i < ROWS / 2; i++)
        buffer_printf(&expected, ",\"cf:c%05zu\":\"1\"", i);
    buffer_add_text(&expected, ",\"cf:last\":\"59999\"}\n");
    assert_ok(fixture, import_file(fixture, "repeats=last/f.jsonl", &file));
    assert_contains(fixture->call.error.message, "imported 1 row, keyed by id; 59999 lines merged");
    assert_true(slice_is(buffer_slice(&expected), scan(fixture, "rows.jsonl")));
    buffer_free(&file);
    buffer_free(&expected);
}

static void long_values_are_compared_to_their_last_byte(void **state)
{
    struct fixture *fixture = *state;
    struct buffer file = {0};
    buffer_printf(&file, "id,v\nk,%0600000d\nk,%0600000d\n", 1, 1);
    assert_ok(fixture, import_file(fixture, "f.csv", &file));
    assert_int_equal(strlen(scan(fixture, "rows.csv")), strlen("row,cf:v\nk,\n") + 600000);
    buffer_printf(&file, "k,%0600000d\n", 2);
    assert_int_equal(import_file(fixture, "f.csv", &file), -EINVAL);
    assert_contains(fixture->call.error.message, "line 4: the key k repeats");
    buffer_free(&file);
}

static void open_imports_keep_to_the_budget_together(void **state)
{
    struct fixture *fixture = *state;
    const struct budget *budget = store_budget(fixture->store);
    struct importer *importers[8];
    struct buffer file = {0};
    add_rows(&file, 1);
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        assert_ok(fixture,
                  importer_open(fixture->store, TABLE, "", slice_of("f.csv"), &importers[i], &fixture->call));
        assert_ok(fixture, importer_feed(importers[i], buffer_slice(&file), &fixture->call));
        assert_in_range(budget->lent_bytes, 1, budget->lendable_bytes + (i + 1) * 700 * KIB);
    }
    for (size_t i = COUNT_OF(importers); i-- > 0;) {
        assert_ok(fixture, importer_commit(importers[i], &fixture->call));
        importer_close(importers[i]);
    }
    assert_int_equal(budget->lent_bytes, 0);
    assert_true(slice_is(buffer_slice(&file), scan(fixture, "rows.csv")));
    buffer_free(&file);
}

#define MEMORY_TEST(test, memory)                                                                            \
    {                                                                                                        \
#test " " #memory, test, memory, fixture_tear_down, NULL                                             \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(rows_arrive_whole_in_any_order, with_little_memory),
        MEMORY_TEST(rows_arrive_whole_in_any_order, with_some_memory),
        MEMORY_TEST(a_key_that_repeats_at_the_very_end_is_found, with_little_memory),
        MEMORY_TEST(a_key_that_repeats_at_the_very_end_is_found, with_some_memory),
        MEMORY_TEST(a_key_that_repeats_at_the_very_end_is_found, fixture_set_up),
        MEMORY_TEST(a_sync_undoes_what_changed_while_it_was_open, with_some_memory),
        MEMORY_TEST(a_sync_undoes_what_changed_while_it_was_open, fixture_set_up),
        MEMORY_TEST(a_row_of_many_lines_keeps_the_last_value_of_each_cell, with_little_memory),
        MEMORY_TEST(long_values_are_compared_to_their_last_byte, fixture_set_up),
        MEMORY_TEST(open_imports_keep_to_the_budget_together, with_some_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
