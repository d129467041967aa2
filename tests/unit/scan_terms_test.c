/* What people mean by the terms of a scan, and how its outputs show values to other programs. */
#include "engine/base/text/text_line.h"
#include "engine/import/row_json.h"
#include "engine/terms/time_bound.h"
#include "tests/support/transfer_fixture.h"

#define HOUR_MS INT64_C(3600000)

static void put(struct fixture *fixture, const char *row, const char *column, const char *value)
{
    scratch_put(fixture->scratch, TABLE, row, column, slice_of(value), 1);
}

static void assert_scan_refused(struct fixture *fixture, const char *table, const char *path,
                                const char *part)
{
    struct output *output;
    assert_int_equal(open_output(fixture, table, path, &output), -EINVAL);
    assert_contains(fixture->call.error.message, part);
}

static void only_a_line_of_text_loses_its_newline(UNUSED void **state)
{
    static const char *const lines[] = {"\n", "web1\n", "Zoë 文\n", "a line of more than eight bytes\n"};
    static const char *const others[] = {
        "",           "web1",    "a\n\n",     "a\nb\n",           "a\r\n", "a\tb\n", "\xFF\n",
        "\xC2\x85\n", "a\x7F\n", "caf\xC3\n", "eight bytes\x1B\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(text_line_trim(slice_of(lines[i])).len, strlen(lines[i]) - 1);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(text_line_trim(slice_of(others[i])).len, strlen(others[i]));
    assert_false(is_text_line(slice_at("\0\0\0\0\0\0\0\n", 8)));
}

static void rows_show_a_line_without_its_newline_unless_verbatim(void **state)
{
    put(*state, "k", "cf:a", "web1\n");
    put(*state, "k", "cf:b", "1\n2\n");
    assert_contains(scan(*state, "rows.csv"), "\nk,web1,\"1\n2\n\"\n");
    assert_contains(scan(*state, "rows.tsv"), "\nk\tweb1\t1\\x0A2\\x0A\n");
    assert_contains(scan(*state, "rows.jsonl"), "\"cf:a\":\"web1\",\"cf:b\":\"1\\n2\\n\"");
    assert_contains(scan(*state, "verbatim/rows.csv"), "\nk,\"web1\n\",");
    assert_contains(scan(*state, "verbatim/rows.tsv"), "\nk\tweb1\\x0A\t");
    assert_contains(scan(*state, "verbatim/rows.jsonl"), "\"web1\\n\"");
    assert_contains(scan(*state, "cells.tsv"), "\tweb1\\x0A\t");
}

static void write_json(struct fixture *fixture, const char *text)
{
    assert_ok(fixture,
              row_json_write(fixture->store, TABLE, slice_of("k"), slice_of(text), false, &fixture->call));
}

static void writing_an_object_back_leaves_its_lines_alone(void **state)
{
    put(*state, "k", "cf:a", "web1\n");
    put(*state, "k", "cf:b", "old\n");
    write_json(*state, "{\"cf:a\":\"web1\"}");
    write_json(*state, "{\"cf:a\":\"overruled\",\"cf:b\":\"new\",\"a\":\"web1\",\"cf:c\":\"added\"}");
    assert_string_equal(strchr(scan(*state, "columns=cf:a/cells.tsv"), '\n'), "\nk\tcf:a\t1\tweb1\\x0A\t\n");
    assert_contains(scan(*state, "verbatim/rows.tsv"), "\nk\tweb1\\x0A\tnew\tadded\n");
}

static void names_written_to_an_object_are_taken_as_typed(void **state)
{
    write_json(*state, "{\"cf:bin\\\\x64\":\"1\"}");
    write_json(*state, "{\"row\":\"k\",\"cf:tab\\\\x09\":\"2\",\"cf:lib\\\\x64\":\"3\"}");
    assert_string_equal(scan(*state, "rows.csv"), "row,cf:bin\\x64,cf:lib\\x64,\"cf:tab\t\"\nk,1,3,2\n");
    write_json(*state, scan(*state, "rows.jsonl"));
    assert_string_equal(scan(*state, "rows.csv"), "row,cf:bin\\x64,cf:lib\\x64,\"cf:tab\t\"\nk,1,3,2\n");
    write_json(*state, "{\"cf:a\\\\x09\":\"4\"}");
    assert_contains(scan(*state, "rows.csv"), "row,cf:a\\x09,");
}

static void a_tsv_field_cannot_start_a_formula(void **state)
{
    static const char *const values[] = {"=1+1", "-5", "@ann", "+cmd|x", "@SUM(A1)", "-f(x)", "a=(1)"};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        put(*state, "=k", (char[]){'c', 'f', ':', (char)('a' + i), 0}, values[i]);
    assert_contains(scan(*state, "rows.tsv"),
                    "\n\\x3Dk\t\\x3D1+1\t-5\t@ann\t\\x2Bcmd|x\t\\x40SUM(A1)\t\\x2Df(x)\ta=(1)\n");
    assert_contains(scan(*state, "verbatim/rows.tsv"), "\n=k\t=1+1\t-5\t@ann\t+cmd|x\t@SUM(A1)\t");
}

static void times_are_read_as_people_write_them(UNUSED void **state)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const int64_t midnight = 1743372000000; /* of 2025-03-31, after a day of 23 hours */
    const int64_t now = midnight + HOUR_MS / 2;
    const struct {
        const char *text;
        int64_t ms;
        int relative;
    } cases[] = {
        {"today", midnight, 1},
        {"yesterday", midnight - 23 * HOUR_MS, 1},
        {"90m", now - 3 * HOUR_MS / 2, 1},
        {"7d", now - 168 * HOUR_MS, 1},
        {"2025-03-31", midnight, 0},
        {"@1743372000", midnight, 0},
        {"@1743372000.25", midnight + 250, 0},
        {"1743372000ms", 1743372000, 0},
        {"20250331ms", 20250331, 0},
        {"123456789", 123456789, 0},
    };
    struct error err;
    int64_t ms;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(time_bound_parse(slice_of(cases[i].text), now, &ms, &err), cases[i].relative);
        assert_int_equal(ms, cases[i].ms);
    }
    static const char *const refused[][2] = {
        {"1743372000", "write @1743372000, or 1743372000ms"},
        {"20250331", "write 2025-03-31, or 20250331ms"},
        {"20259999", "YYYY-MM-DD"},
        {"@5m", "expected"},
        {"1.5", "expected"},
        {"@", "expected"},
        {"", "expected"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(time_bound_parse(slice_of(refused[i][0]), now, &ms, &err), -EINVAL);
        assert_contains(err.message, refused[i][1]);
    }
}

static void an_operator_of_another_language_is_refused_and_its_hints_work(void **state)
{
    static const struct {
        const char *slip;
        const char *hint;
        const char *followed;
        const char *keys;
    } cases[] = {
        {"where=cf:a==5/keys", "write =,", "where=cf:a=5/keys", "five\n"},
        {"where=cf:a==5/keys", "\\x3D for a =", "where=cf:a=\\x3D5/keys", "formula\n"},
        {"where=cf:a=>6/keys", "write >=,", "where=cf:a>=6/keys", "six\n"},
        {"where=cf:a=<5/keys", "write <=,", "where=cf:a<=5/keys", "five\n"},
        {"where=cf:a=~^6/keys", "write ~,", "where=cf:a~^6/keys", "six\n"},
        {"where=cf:a<>5/keys", "write !=,", "where=cf:a!=5/keys", "formula\nsix\n"},
        {"where=cf:a!==5/keys", "write !=,", "where=cf:a!=5/keys", "formula\nsix\n"},
        {"where=cf:a!~5/keys", "needs \\x21", "where=cf:a\\x21~5/keys", "bang\n"},
    };
    put(*state, "five", "cf:a", "5");
    put(*state, "six", "cf:a", "6");
    put(*state, "formula", "cf:a", "=5");
    put(*state, "bang", "cf:a!", "5");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_scan_refused(*state, TABLE, cases[i].slip, cases[i].hint);
        assert_string_equal(scan(*state, cases[i].followed), cases[i].keys);
    }
}

static void a_qualifier_stands_alone_only_where_there_is_one_family(void **state)
{
    put(*state, "ann", "cf:age", "30");
    put(*state, "ann", "cf:.é", "x");
    put(*state, "bo", "cf:age", "9");
    assert_string_equal(scan(*state, "where=age>10/columns=age,.é/rows.csv"), "row,cf:age,cf:.é\nann,30,x\n");
    assert_string_equal(scan(*state, "where=age<10/count"), "1\n");
    assert_contains(scan(*state, "columns=cf/rows.csv"), "row,cf:.é,cf:age\n");
    assert_scan_refused(*state, TABLE, "where=info:age>10/keys", "no family 'info'");

    create_table(*state, "default:two", "f g");
    assert_scan_refused(*state, "default:two", "where=age>10/keys", "write FAMILY:QUALIFIER");
    assert_scan_refused(*state, "default:two", "columns=age/keys", "no family 'age'");
    assert_scan_refused(*state, "default:two", "columns=.scratch/keys", ".scratch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_line_of_text_loses_its_newline),
        FIXTURE_TEST(rows_show_a_line_without_its_newline_unless_verbatim),
        FIXTURE_TEST(writing_an_object_back_leaves_its_lines_alone),
        FIXTURE_TEST(names_written_to_an_object_are_taken_as_typed),
        FIXTURE_TEST(a_tsv_field_cannot_start_a_formula),
        cmocka_unit_test(times_are_read_as_people_write_them),
        FIXTURE_TEST(an_operator_of_another_language_is_refused_and_its_hints_work),
        FIXTURE_TEST(a_qualifier_stands_alone_only_where_there_is_one_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
