/* What filters mean, by example. The model test compares random ones with a naive evaluator. */
#include "engine/base/escape.h"
#include "engine/filter/pattern.h"
#include "engine/filter/plan.h"
#include "engine/scan/scanner.h"
#include "tests/support/scratch_store.h"

#define TABLE "default:birds"

static int fill(void **state)
{
    static const struct {
        const char *row, *column, *value;
        int64_t timestamp;
    } cells[] = {
        {"auk", "f:kind", "sea", 1},
        {"auk", "f:wing", "65", 1},
        {"auk", "g:seen", "Ísland", 2},
        {"crow", "f:kind", "Land", 1},
        {"crow", "f:wing", "100\n", 3},
        {"crow", "f:wing", "9", 2},
        {"crake", "f:kind", "it's shy", 3},
        {"gull", "f:wing", "1.5e2", 2},
        {"gull", "g:seen", "青岛\xFF", 2},
        {"wren", "f:wing", "tiny", 1},
        {"wren", "g:a=b", "\xFF\xFF\xFF\xFE", 1},
    };
    scratch_store_setup(state);
    scratch_create_table(*state, TABLE, "f g", "3");
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        scratch_put(*state, TABLE, cells[i].row, cells[i].column, slice_of(cells[i].value),
                    cells[i].timestamp);
    return 0;
}

/* Terms are parted by slashes, as in a path: where=, int=, or HBase's language. */
static int build(struct filter **filter, const char *terms, struct error *err)
{
    int rc = 0;
    for (bool more = true; more && rc == 0; terms += strcspn(terms, "/") + 1) {
        const struct slice term = slice_at(terms, strcspn(terms, "/"));
        more = terms[term.len] == '/';
        if (slice_starts_with(term, slice_of("where=")))
            rc = filter_add_where(filter, slice_tail(term, 6), err);
        else if (slice_starts_with(term, slice_of("int=")))
            rc = filter_add_integer(filter, slice_tail(term, 4), err);
        else
            rc = filter_add_text(filter, term, err);
    }
    return rc < 0 ? rc : filter_supply_family(*filter, slice_of(""), err);
}

static void add_rows(struct buffer *text, const struct rows *batch, bool with_cells)
{
    for (const struct row *row = batch->rows; row < batch->rows + batch->count; row++) {
        buffer_printf(text, "%s%s", text->len > 0 ? " " : "", SHOWN(row->key));
        for (size_t i = 0; with_cells && i < row->count; i++)
            buffer_printf(text, ",%s=%s", SHOWN(row->cells[i].qualifier), SHOWN(row->cells[i].value));
    }
}

/* The rows as text, or the message of the failure. */
static const char *answer(struct scratch_store *scratch, const char *terms, struct scan_request request,
                          bool with_cells)
{
    struct filter *filter = NULL;
    struct scanner *scanner = NULL;
    struct buffer text = {0};
    int rc = build(&filter, terms, &scratch->call.error);
    request.scan.filter = filter;
    if (rc == 0)
        rc = scanner_open(scratch->store, TABLE, &request, &scanner, &scratch->call);
    struct rows batch;
    while (rc >= 0 && (rc = scanner_next(scanner, &batch, &scratch->call)) > 0)
        add_rows(&text, &batch, with_cells);
    const char *result =
        arena_text(&scratch->arena, rc < 0 ? slice_of(scratch->call.error.message) : buffer_slice(&text));
    scanner_close(scanner);
    filter_free(filter);
    buffer_free(&text);
    return result;
}

#define assert_keys(terms, expected)                                                                         \
    assert_string_equal(answer(*state, terms, (struct scan_request){0}, false), expected)
#define assert_cells(terms, expected)                                                                        \
    assert_string_equal(answer(*state, terms, (struct scan_request){0}, true), expected)

static void where_compares_numbers_as_numbers_and_text_as_bytes(void **state)
{
    assert_keys("where=f:wing>65", "crow gull");
    assert_keys("where=f:wing<=100.0", "auk crow");
    assert_keys("where=f:wing=100", "crow");
    assert_keys("where=f:wing=150", "");
    assert_keys("where=f:wing!=65", "crow gull wren");
    assert_keys("where=f:wing>7cm", "wren");
    assert_keys("where=f:wing>=65/where=f:kind~^[A-Z]", "crow");
    assert_cells("where=g:a\\x3Db<0/int=g:a=b", "wren,wing=tiny,a=b=-2");
}

static void where_sees_columns_that_are_not_returned(void **state)
{
    const struct column kind = column_parse(slice_of("f:kind"));
    const struct scan_request request = {.scan.selection = {.columns = &kind, .column_count = 1}};
    assert_string_equal(answer(*state, "where=f:wing>0", request, true), "auk,kind=sea crow,kind=Land");
    assert_string_equal(
        answer(*state, "SingleColumnValueFilter('f','wing',=,'binary:65',true,true)", request, true), "");
}

static void comparators_read_text_as_java_does(void **state)
{
    assert_keys("ValueFilter(=,'substring:íSL')", "auk");
    assert_keys("ValueFilter(=,'regexstringnocase:^ÍSLAND$')", "auk");
    assert_keys("ValueFilter(=,'regexstringnocase:^í|^[à-ÿ]|^\\xED')", "");
    assert_keys("ValueFilter(=,'regexstringnocase:^[l青]')", "crow gull");
    assert_keys("ValueFilter(=,'regexstring:^[\\u4e00-\\u9fa5]{2}\\uFFFD$')", "gull");
    assert_keys("ValueFilter(=,'regexstring:^\\w+land')", "");
    assert_keys("ValueFilter(=,'regexstring:^100.$')", "crow");
    assert_keys("ValueFilter(=,'binary:it''s shy')", "crake");
    assert_keys("RowFilter(=,'regexstring:^cra?o')", "crow");
}

static void quotations_and_named_classes_mean_what_they_do_in_java(void **state)
{
    assert_keys("ValueFilter(=,'regexstring:^\\Q1.5\\Ee')", "gull");
    assert_keys("ValueFilter(=,'regexstring:\\Q1.0\\E|\\Q[a&&\\u\\E')", "");
    assert_keys("ValueFilter(=,'regexstring:^[\\Q]&&t\\E]in\\Qy')", "wren");
    assert_keys("ValueFilter(=,'regexstringnocase:\\QÍSL\\E')", "auk");
    assert_keys("ValueFilter(=,'regexstringnocase:\\Qísl\\E')", "");
    assert_keys("ValueFilter(=,'regexstringnocase:^\\QÍ\\E?LAND|\\Q\\青')", "crow");
    assert_keys("ValueFilter(=,'regexstring:^\\p{Lu}\\P{Lu}+$')", "auk crow");
    assert_keys("ValueFilter(=,'regexstring:^\\x{9752}')", "gull");
    assert_keys("RowFilter(=,'regexstring:^\\Qcr\\E[ao]')", "crake crow");
    assert_keys("RowFilter(=,'regexstring:^w|u')", "auk gull wren");
}

/* 1 if the regular expression is found, 0 if not, or the error. */
static int search(const char *regex, struct slice subject)
{
    struct error err;
    struct pattern *pattern;
    int rc = pattern_compile(slice_of(regex), COMPARATOR_REGEX, &pattern, &err);
    if (rc < 0)
        return rc;
    struct matcher matcher = {0};
    rc = pattern_search(pattern, subject, &matcher);
    if (matcher.failure != 0)
        rc = matcher_explain(&matcher, "row", slice_of("r"), &err);
    matcher_free(&matcher);
    pattern_free(pattern);
    return rc;
}

static void javas_dialect_is_understood_or_refused(UNUSED void **state)
{
    static const struct {
        const char *regex, *subject;
        int result;
    } cases[] = {
        {"^[[a-z][0-9]]+$", "a1", -EINVAL},
        {"^[[a-z]&&[^b]]", "a", -EINVAL},
        {"+a", "a", -EINVAL},
        {"^[\\w-.]+@", "a-b.c@", 1},
        {"^[\\d-_]+$", "1-_", 1},
        {"[\\d-_]", "A", 0},
        {"^[\\pL-.]+$", "é-.", 1},
        {"^\\p{Upper}\\p{Alpha}\\p{Digit}{2}\\P{XDigit}$", "Ab12é", 1},
        {"\\p{Alpha}|\\p{Lower}", "é", 0},
        {"^[\\p{Punct}\\P{ASCII}]+$", "$é", 1},
        {"^\\0101\\0401[\\07]$", "A 1\a", 1},
        {"(?i)é|\\0351", "É", 0},
        {"(?i)\\xe9|[\\x61-\\x7a]", "É", 0},
        {"(?i)[\\x61-\\x7a]", "Q", 1},
        {"(?si)aé+", "Aéé", 1},
        {"x$", "x\r\n", 1},
        {"x$", "x\r", 1},
        {"x$", "x\f", 0},
        {"\\sx", "\r\nx", 1},
        {"^a..b", "a\r\nb", 1},
        {"^(?:a{1,2}?b*+)+(?#*)(?<=b{2})\\++[*]{x}", "abb+*{x}", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (search(cases[i].regex, slice_of(cases[i].subject)) != cases[i].result)
            fail_msg("%s does not give %d", cases[i].regex, cases[i].result);
}

static int search_repeated(const char *regex, const char *unit, size_t bytes, const char *end)
{
    struct buffer subject = {0};
    while (subject.len < bytes)
        buffer_add_text(&subject, unit);
    buffer_add_text(&subject, end);
    const int rc = search(regex, buffer_slice(&subject));
    buffer_free(&subject);
    return rc;
}

static void the_work_of_a_search_is_bounded_over_all_its_starts(UNUSED void **state)
{
    assert_int_equal(search_repeated("(\\w+ )+\\d", "ab ", 100 * KIB, ""), -EINVAL);
    assert_int_equal(search_repeated("(?=[^x]*x\\d)", "a", 100 * KIB, "x"), -EINVAL);
    assert_int_equal(search_repeated("(\\w+ )+\\d", "ab ", 3 * KIB, ""), 0);
}

static void an_ordinary_search_gets_through_a_long_value(UNUSED void **state)
{
    const char *prose = "The quick brown fox jumps over the lazy dog. ";
    assert_int_equal(search_repeated("[\\w.]+@\\w+", prose, 64 * MIB, "a@b"), 1);
    assert_int_equal(search_repeated(".*cat.*", prose, 4 * MIB, ""), 0);
    assert_int_equal(search_repeated("^.*?cat$", prose, 4 * MIB, "cat"), 1);
}

static void a_filter_sees_old_versions(void **state)
{
    assert_cells("ValueFilter(=,'binary:9')", "crow,wing=9");
    assert_keys("SingleColumnValueFilter('f','wing',=,'binary:9',true,true)", "");
    assert_keys("SingleColumnValueFilter('f','wing',=,'binary:9',true,false)", "crow");
    assert_keys("SKIP ValueFilter(!=,'binary:9')", "auk crake gull wren");
    assert_cells("DependentColumnFilter('g','seen',true)", "gull,wing=1.5e2");
}

static void and_shows_an_operand_what_those_to_its_left_kept(void **state)
{
    assert_keys("FamilyFilter(=,'binary:g') AND FirstKeyOnlyFilter()", "auk gull wren");
    assert_keys("FirstKeyOnlyFilter() AND FamilyFilter(=,'binary:g')", "");
    assert_cells("KeyOnlyFilter() AND ValueFilter(=,'binary:sea')", "auk,kind=");
    assert_keys("PageFilter(2) AND ColumnPrefixFilter('s')", "auk gull");
    assert_cells("SingleColumnValueExcludeFilter('f','wing',>,'binary:6',true,true) AND "
                 "SingleColumnValueExcludeFilter('f','wing',<,'binary:7',true,true)",
                 "auk,kind=sea,seen=Ísland");
}

static void or_keeps_its_branches_apart(void **state)
{
    assert_keys("(PrefixFilter('w') OR PrefixFilter('c') AND SKIP TimestampsFilter(3))", "crake wren");
    assert_cells("PrefixFilter('cra') AND KeyOnlyFilter() OR ValueFilter(=,'binary:sea')",
                 "auk,kind=sea crake,kind=");
    assert_keys("PageFilter(1) OR SingleColumnValueFilter('f','wing',=,'binary:tiny',true,true)", "auk wren");
    assert_keys("WHILE RowFilter(!=,'binary:crake') OR PrefixFilter('g')", "auk gull");
}

static void while_ends_at_the_first_rejection(void **state)
{
    assert_cells("WHILE FamilyFilter(=,'binary:f')", "auk,kind=sea,wing=65");
    assert_keys("PrefixFilter('g') AND WHILE RowFilter(!=,'binary:crow')", "");
    assert_keys("WHILE ValueFilter(!=,'binary:sea') AND PrefixFilter('c')", "crake crow");
}

static void a_refusal_names_the_column_and_the_cause(void **state)
{
    assert_keys("", "column 1 of the filter: expected a filter, but the filter ends");
    assert_keys("PrefixFilter('青') AND PageFitler(1)",
                "column 23 of the filter: unknown filter PageFitler; did you mean PageFilter?");
    assert_keys("(PageFilter(1)", "column 15 of the filter: expected AND, OR or ), but the filter ends");
    assert_keys("PageFilter(1) and KeyOnlyFilter()",
                "column 15 of the filter: expected AND, OR or the end, not and KeyOnlyFilter()");
    assert_keys("PrefixFilter('a)", "column 14 of the filter: this quote is never closed");
    assert_keys("PrefixFilter(‘a’)", "column 14 of the filter: write the ASCII ' in place of ‘");
    assert_keys(
        "ColumnPaginationFilter(1)",
        "column 1 of the filter: expected ColumnPaginationFilter(LIMIT, OFFSET), but it has 1 argument");
    assert_keys("RowFilter(==,'binary:a')",
                "column 11 of the filter: RowFilter: expected one of < <= = != >= >, not ==");
    assert_keys("RowFilter(=,'regexstring:(')",
                "column 13 of the filter: RowFilter: bad regular expression: missing closing parenthesis");
    assert_keys("where=wing=1",
                "'wing' is not a column; write FAMILY:QUALIFIER, unless the table has one family");
    assert_non_null(strstr(answer(*state, "where=nope:q=1", (struct scan_request){0}, false), "nope"));
    assert_non_null(
        strstr(answer(*state, "where=f:kind~[a-z&&b]", (struct scan_request){0}, false), "intersect"));
}

static void a_wrong_argument_is_told_what_was_expected(void **state)
{
    static const char *const cases[][2] = {
        {"PrefixFilter(a)", "expected a string in single quotes, not a"},
        {"PrefixFilter 'a'", "expected ( after the filter's name"},
        {"PrefixFilter(", "expected an argument or )"},
        {"PrefixFilter('a'b)", "expected a comma or )"},
        {"PrefixFilter('a'）", "write the ASCII )"},
        {"PageFilter(-1)", "expected a whole number from 0"},
        {"DependentColumnFilter('g','seen',yes)", "expected true or false, not yes"},
        {"RowFilter(=,'auk')", "expected 'TYPE:OPERAND'"},
        {"RowFilter(<,'substring:a')", "expected = or != before a substring"},
        {"MultipleColumnPrefixFilter('a','b','a')", "the prefix 'a' is given twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message = answer(*state, cases[i][0], (struct scan_request){0}, false);
        if (!strstr(message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], message);
    }
}

static void skip_and_while_nest_64_deep(void **state)
{
    struct buffer text = {0};
    for (int i = 0; i < 65; i++)
        buffer_add_text(&text, "SKIP ");
    buffer_add_text(&text, "PrefixFilter('a')");
    assert_keys(buffer_text(&text) + strlen("SKIP "), "auk");
    assert_keys(buffer_text(&text), "column 325 of the filter: SKIP and WHILE nest more than 64 deep");
    buffer_free(&text);
}

static void a_long_chain_of_columns_finds_each(void **state)
{
    struct buffer text = {0};
    for (int i = 0; i < 300; i++)
        buffer_printf(&text, "QualifierFilter(=,'binary:q%d') OR ", i);
    buffer_add_text(&text, "QualifierFilter(=,'binary:seen')");
    assert_keys(buffer_text(&text), "auk gull");
    buffer_free(&text);
}

static void brackets_nest_64_deep(void **state)
{
    for (size_t depth = 64; depth <= 65; depth++) {
        struct buffer text = {0};
        memset(buffer_push(&text, depth), '(', depth);
        buffer_add_text(&text, "PageFilter(1)");
        memset(buffer_push(&text, depth), ')', depth);
        assert_keys(buffer_text(&text),
                    depth == 64 ? "auk" : "column 65 of the filter: brackets nest more than 64 deep");
        buffer_free(&text);
    }
}

static void a_runaway_regular_expression_is_an_error(void **state)
{
    scratch_put(*state, TABLE, "zebra finch", "g:song",
                slice_of("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"), 1);
    const char *message =
        "row zebra finch: the regular expression takes too much work (match limit exceeded)";
    assert_keys("where=g:song~^(a|aa)+$", message);
    assert_keys("WHILE ValueFilter(!=,'regexstring:^(a|aa)+$')", message);
}

static void a_test_that_is_never_reached_cannot_fail_a_wide_row(void **state)
{
    scratch_put(*state, TABLE, "zebra finch", "g:song",
                slice_of("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"), 1);
    scratch_put(*state, TABLE, "zebra finch", "g:tame", slice_of("no"), 1);
    for (int i = 0; i < 3000; i++) {
        char column[16];
        (void)snprintf(column, sizeof column, "g:t%d", i);
        scratch_put(*state, TABLE, "zebra finch", column, slice_of("v"), 1);
    }
    assert_keys("where=g:tame=yes/where=g:song~^(a|aa)+$", "");
    assert_keys("where=g:tame=no/where=g:song~^(a|aa)+$",
                "row zebra finch: the regular expression takes too much work (match limit exceeded)");
}

/* What the store is asked to read, as "KEYS COLUMNS QUALIFIERS". */
static const char *reads(struct scratch_store *scratch, const char *terms, enum detail detail)
{
    struct error *err = &scratch->call.error;
    struct filter *filter = NULL;
    struct table_info info;
    struct key_set keys;
    struct cell_plan plan;
    assert_succeeds(build(&filter, terms, err), err);
    const struct scan scan = {.filter = filter, .selection.detail = detail};
    assert_succeeds(store_describe(scratch->store, TABLE, &scratch->arena, &info, &scratch->call), err);
    assert_succeeds(plan_keys(&scan, NULL, 0, &scratch->arena, &keys, err), err);
    assert_succeeds(plan_cells(filter, &scan.selection, TABLE, &info.schema, &scratch->arena, &plan, err),
                    err);

    struct buffer text = {0};
    for (size_t i = 0; i < keys.count; i++)
        buffer_printf(&text, "%s..%s ", SHOWN(keys.ranges[i].start), SHOWN(keys.ranges[i].stop));
    for (size_t i = 0; i < plan.selection.column_count; i++) {
        const struct column *column = &plan.selection.columns[i];
        buffer_printf(&text, "%s:%s ", SHOWN(column->family),
                      column->scope == SCOPE_COLUMN ? SHOWN(column->qualifier) : "*");
    }
    buffer_printf(&text, "%s..%s", SHOWN(plan.selection.qualifiers.start),
                  SHOWN(plan.selection.qualifiers.stop));
    const char *result = arena_text(&scratch->arena, buffer_slice(&text));
    buffer_free(&text);
    filter_free(filter);
    return result;
}

static void only_what_can_matter_is_read(void **state)
{
    assert_string_equal(reads(*state, "PrefixFilter('w') OR RowFilter(=,'regexstring:^cr.*')", DETAIL_VALUES),
                        "cr..cs w..x ..");
    assert_string_equal(
        reads(*state, "RowFilter(>,'binaryprefix:b') AND InclusiveStopFilter('g')", DETAIL_VALUES),
        "c..g\\x00 ..");
    assert_string_equal(
        reads(*state, "FamilyFilter(>,'binary:f') AND ColumnPrefixFilter('s')", DETAIL_VALUES),
        ".. g:* s..t");
    assert_string_equal(reads(*state, "where=f:wing>1/where=g:seen=x", DETAIL_FIRST), ".. f:wing g:seen ..");
    assert_string_equal(
        reads(*state, "SingleColumnValueFilter('f','wing',=,'binary:9',true,true)", DETAIL_FIRST),
        ".. f:wing ..");
}

static void without_a_schema_where_still_gets_its_column(void **state)
{
    struct scratch_store *scratch = *state;
    struct error *err = &scratch->call.error;
    struct filter *filter = NULL;
    struct cell_plan plan;
    const struct selection wanted = {.qualifiers.stop = slice_of("m")};
    assert_succeeds(build(&filter, "where=f:wing>1/FamilyFilter(=,'binary:g')", err), err);
    assert_succeeds(plan_cells(filter, &wanted, TABLE, &(struct table_schema){.hidden = true},
                               &scratch->arena, &plan, err),
                    err);
    assert_false(plan.reads_nothing);
    assert_true(selection_has_column(&plan.selection, &filter->operands->column));
    filter_free(filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(where_compares_numbers_as_numbers_and_text_as_bytes),
        cmocka_unit_test(where_sees_columns_that_are_not_returned),
        cmocka_unit_test(comparators_read_text_as_java_does),
        cmocka_unit_test(quotations_and_named_classes_mean_what_they_do_in_java),
        cmocka_unit_test(javas_dialect_is_understood_or_refused),
        cmocka_unit_test(the_work_of_a_search_is_bounded_over_all_its_starts),
        cmocka_unit_test(an_ordinary_search_gets_through_a_long_value),
        cmocka_unit_test(a_filter_sees_old_versions),
        cmocka_unit_test(and_shows_an_operand_what_those_to_its_left_kept),
        cmocka_unit_test(or_keeps_its_branches_apart),
        cmocka_unit_test(while_ends_at_the_first_rejection),
        cmocka_unit_test(a_refusal_names_the_column_and_the_cause),
        cmocka_unit_test(a_wrong_argument_is_told_what_was_expected),
        cmocka_unit_test(skip_and_while_nest_64_deep),
        cmocka_unit_test(a_long_chain_of_columns_finds_each),
        cmocka_unit_test(brackets_nest_64_deep),
        cmocka_unit_test(only_what_can_matter_is_read),
        cmocka_unit_test(without_a_schema_where_still_gets_its_column),
        cmocka_unit_test(a_runaway_regular_expression_is_an_error), /* last, since these add a row */
        cmocka_unit_test(a_test_that_is_never_reached_cannot_fail_a_wide_row),
    };
    return cmocka_run_group_tests(tests, fill, scratch_store_teardown);
}
