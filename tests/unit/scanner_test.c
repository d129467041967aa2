/* The scanner on tables too large for the model test. */
#include <xxhash.h>

#include "engine/scan/scanner.h"
#include "tests/support/call.h"
#include "tests/support/random.h"
#include "tests/support/scratch_store.h"

#define TALL "default:tall"
#define WIDE "default:wide"
#define COUNT 100000 /* of the rows of one, and of the columns in the middle row of the other */

static void load_numbers(struct scratch_store *scratch, const char *table)
{
    struct call *call = &scratch->call;
    struct loader *loader;
    assert_succeeds(store_load(scratch->store, table, &(struct load){0}, &loader, call), &call->error);
    const bool wide = strcmp(table, WIDE) == 0;
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        char value[128];
        (void)snprintf(name, sizeof name, "%06d", i);
        (void)snprintf(value, sizeof value, "%0100d", i % 1000);
        const struct cell cell = {slice_of("f"), slice_of(wide ? name : "n"), slice_of(value), 0, NEVER};
        assert_succeeds(loader_add(loader, &(struct row){slice_of(wide ? "b" : name), &cell, 1, false}, call),
                        &call->error);
    }
    struct load_report report;
    assert_succeeds(loader_commit(loader, &report, call), &call->error);
    loader_close(loader);
}

static int fill(void **state)
{
    scratch_store_setup(state);
    scratch_create_table(*state, TALL, "f", "1");
    scratch_create_table(*state, WIDE, "f", "1");
    load_numbers(*state, TALL);
    load_numbers(*state, WIDE);
    scratch_put(*state, WIDE, "a", "f:q", slice_of("1"), 0);
    scratch_put(*state, WIDE, "c", "f:q", slice_of("1"), 0);
    return 0;
}

struct tally {
    size_t rows;
    size_t parts;
    size_t cells;
};

static struct tally tally(struct scratch_store *scratch, const char *table, const char *text,
                          struct scan_request request)
{
    struct call *call = &scratch->call;
    struct filter *filter = NULL;
    struct scanner *scanner;
    assert_succeeds(text ? filter_add_text(&filter, slice_of(text), &call->error) : 0, &call->error);
    request.scan.filter = filter;
    assert_succeeds(scanner_open(scratch->store, table, &request, &scanner, call), &call->error);
    struct tally tally = {0};
    struct rows batch;
    int rc;
    while ((rc = scanner_next(scanner, &batch, call)) > 0) {
        for (size_t i = 0; i < batch.count; i++) {
            tally.rows += !batch.rows[i].partial;
            tally.cells += batch.rows[i].count;
        }
        tally.parts += batch.count;
    }
    assert_succeeds(rc, &call->error);
    scanner_close(scanner);
    filter_free(filter);
    return tally;
}

static void a_wide_row_streams_through_a_filter_on_cells(void **state)
{
    const struct tally some =
        tally(*state, WIDE, "ValueFilter(=,'regexstring:007$')", (struct scan_request){0});
    assert_int_equal(some.rows, 1);
    assert_int_equal(some.cells, COUNT / 1000);
    assert_true(some.parts > 2);
    const struct tally page =
        tally(*state, WIDE, "ColumnPaginationFilter(30000,60000)", (struct scan_request){0});
    assert_int_equal(page.rows, 1);
    assert_int_equal(page.cells, 30000);
    assert_int_equal(
        tally(*state, WIDE, "WHILE QualifierFilter(!=,'binary:050000')", (struct scan_request){0}).cells,
        50001);
}

static void a_filter_on_rows_sees_all_of_a_wide_one(void **state)
{
    assert_int_equal(
        tally(*state, WIDE, "SKIP QualifierFilter(!=,'binary:099999')", (struct scan_request){0}).cells, 2);
    const struct tally passed =
        tally(*state, WIDE, "SingleColumnValueFilter('f','099999',=,'substring:999',true,true)",
              (struct scan_request){0});
    assert_int_equal(passed.cells, COUNT);
    assert_true(passed.parts > 2);
    assert_int_equal(tally(*state, WIDE, NULL, (struct scan_request){.whole_rows = true}).parts, 3);
}

/* Rows of some hundred columns in three versions, which come in several parts, between narrow ones. */
static void load_mixed(struct scratch_store *scratch, const char *table, struct random *random)
{
    struct call *call = &scratch->call;
    struct loader *loader;
    scratch_create_table(scratch, table, "f g", "3");
    assert_succeeds(store_load(scratch->store, table, &(struct load){.timestamped = true}, &loader, call),
                    &call->error);
    for (const char *key = "abcdefgh"; *key; key++) {
        for (int i = 0; i < 3 * 800; i += *key % 3 == 0 ? 400 : 1) {
            char name[16];
            (void)snprintf(name, sizeof name, "%03d", i / 3);
            const struct cell cell = {slice_of(*key == 'e' || i >= 3 * 700 ? "g" : "f"), slice_of(name),
                                      slice_of(random_chance(random, 60) ? "1" : "2"), 1 + i % 3 + i / 2000,
                                      NEVER};
            assert_succeeds(loader_add(loader, &(struct row){slice_at(key, 1), &cell, 1, false}, call),
                            &call->error);
        }
    }
    assert_succeeds(loader_commit(loader, &(struct load_report){0}, call), &call->error);
    loader_close(loader);
}

static void draw_filter(struct random *random, int depth, struct buffer *text)
{
    static const char *const calls[] = {
        "SingleColumnValueFilter('f','000',=,'binary:1')",
        "SingleColumnValueFilter('f','400',=,'binary:2',true,false)",
        "SingleColumnValueExcludeFilter('g','799',=,'binary:1',true,true)",
        "DependentColumnFilter('f','666',true,=,'binary:1')",
        "DependentColumnFilter('g','750')",
        "QualifierFilter(!=,'binary:600')",
        "ValueFilter(=,'binary:1')",
        "ColumnPaginationFilter(400,300)",
        "RowFilter(!=,'binary:d')",
        "PageFilter(3)",
        "KeyOnlyFilter()",
    };
    const size_t shape = depth == 0 ? 0 : random_below(random, 7);
    if (shape < 2) {
        buffer_add_text(text, calls[random_below(random, COUNT_OF(calls))]);
        return;
    }
    buffer_add_text(text, shape == 2 ? "SKIP (" : shape == 3 ? "WHILE (" : "(");
    draw_filter(random, depth - 1, text);
    if (shape > 3) {
        buffer_add_text(text, shape == 4 ? " OR " : " AND ");
        draw_filter(random, depth - 1, text);
    }
    buffer_add_text(text, ")");
}

static uint64_t digest_of(struct scratch_store *scratch, const char *table,
                          const struct scan_request *request)
{
    struct call *call = &scratch->call;
    struct scanner *scanner;
    assert_succeeds(scanner_open(scratch->store, table, request, &scanner, call), &call->error);
    uint64_t digest = 0;
    struct rows batch;
    int rc;
    while ((rc = scanner_next(scanner, &batch, call)) > 0) {
        for (const struct row *row = batch.rows; row < batch.rows + batch.count; row++) {
            for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
                digest = XXH3_64bits_withSeed(cell->qualifier.data, cell->qualifier.len, digest);
                digest = XXH3_64bits_withSeed(cell->value.data, cell->value.len,
                                              digest + (uint64_t)cell->timestamp);
            }
            digest += row->partial ? 0 : row->key.data[0];
        }
    }
    assert_succeeds(rc, &call->error);
    scanner_close(scanner);
    return digest;
}

static void a_row_in_parts_is_filtered_as_if_it_were_whole(void **state)
{
    static const char *const wheres[] = {"f:000=1", "f:650!=1", "g:799<2"};
    const struct column family = column_parse(slice_of("f"));
    struct random random = {1};
    struct buffer text = {0};
    struct error err;
    load_mixed(*state, "default:mixed", &random);
    for (int i = 0; i < 600; i++) {
        struct filter *filter = NULL;
        buffer_clear(&text);
        draw_filter(&random, 3, &text);
        assert_succeeds(i % 10 == 0 ? 0 : filter_add_text(&filter, buffer_slice(&text), &err), &err);
        while (random_chance(&random, 30))
            assert_true(filter_add_where(&filter, slice_of(wheres[random_below(&random, COUNT_OF(wheres))]),
                                         &err) == 0);
        struct scan_request request = {
            .scan = {.reversed = random_chance(&random, 30), .filter = filter},
            .offset = random_chance(&random, 20),
        };
        request.scan.selection = (struct selection){&family, random_chance(&random, 30),
                                                    .versions = 1 + (uint32_t)random_below(&random, 3)};
        const uint64_t in_parts = digest_of(*state, "default:mixed", &request);
        request.whole_rows = true;
        if (digest_of(*state, "default:mixed", &request) != in_parts)
            fail_msg("round %d: %s", i, buffer_text(&text));
        filter_free(filter);
    }
    buffer_free(&text);
}

static void a_wide_row_counts_once(void **state)
{
    assert_int_equal(
        tally(*state, WIDE, NULL, (struct scan_request){.offset = 1, .limited = true, .limit = 1}).cells,
        COUNT);
    assert_int_equal(tally(*state, WIDE, NULL, (struct scan_request){.offset = 2}).cells, 1);
    assert_int_equal(tally(*state, WIDE, "PageFilter(2)", (struct scan_request){.scan.reversed = true}).cells,
                     COUNT + 1);
}

static void a_scan_crosses_long_gaps_in_both_directions(void **state)
{
    const char *ends = "PrefixFilter('00001') OR RowFilter(=,'binary:050000') OR PrefixFilter('0999')";
    assert_int_equal(tally(*state, TALL, ends, (struct scan_request){0}).rows, 111);
    assert_int_equal(tally(*state, TALL, ends, (struct scan_request){.scan.reversed = true}).rows, 111);
}

static void a_count_in_pieces_adds_up(void **state)
{
    struct scratch_store *scratch = *state;
    struct call call = {ALLOWED};
    struct filter *filter = NULL;
    assert_succeeds(filter_add_where(&filter, slice_of("f:n<250"), &call.error), &call.error);
    const struct scan_request request = {.scan.filter = filter};
    uint64_t count;
    assert_succeeds(scanner_count(scratch->store, TALL, &request, &count, &call), &call.error);
    assert_int_equal(count, COUNT / 4);
    call.cancelled = true;
    assert_int_equal(scanner_count(scratch->store, TALL, &request, &count, &call), -EINTR);
    filter_free(filter);
}

static size_t pieces_of(struct scratch_store *scratch, struct scan_request request)
{
    struct call *call = &scratch->call;
    struct scanner *scanner;
    struct key_range *pieces;
    size_t count;
    assert_succeeds(scanner_open(scratch->store, TALL, &request, &scanner, call), &call->error);
    assert_succeeds(scanner_partition(scanner, 64 * KIB, &scratch->arena, &pieces, &count, call),
                    &call->error);
    scanner_close(scanner);
    return count;
}

static void only_a_scan_without_a_count_is_cut(void **state)
{
    assert_true(pieces_of(*state, (struct scan_request){0}) > 1);
    assert_int_equal(pieces_of(*state, (struct scan_request){.offset = 1}), 1);
    assert_int_equal(pieces_of(*state, (struct scan_request){.limited = true, .limit = COUNT}), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_row_streams_through_a_filter_on_cells),
        cmocka_unit_test(a_filter_on_rows_sees_all_of_a_wide_one),
        cmocka_unit_test(a_row_in_parts_is_filtered_as_if_it_were_whole),
        cmocka_unit_test(a_wide_row_counts_once),
        cmocka_unit_test(a_scan_crosses_long_gaps_in_both_directions),
        cmocka_unit_test(a_count_in_pieces_adds_up),
        cmocka_unit_test(only_a_scan_without_a_count_is_cut),
    };
    return cmocka_run_group_tests(tests, fill, scratch_store_teardown);
}
