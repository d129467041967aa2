/* A filter that is built from typed parts is the same tree as the one that its text gives. */
#include "engine/filter/build.h"
#include "tests/support/scratch_store.h"

#define S(text) slice_of(text)

struct fixture {
    struct filter *filter;
    struct filter_builder builder;
    struct error err;
};

static struct filter_builder *restart(struct fixture *fixture)
{
    filter_free(fixture->filter);
    fixture->filter = NULL;
    fixture->builder = filter_builder_for(&fixture->filter, &fixture->err);
    return &fixture->builder;
}

static void assert_same_tree(const struct filter *a, const struct filter *b)
{
    for (; a && b; a = a->next, b = b->next) {
        assert_int_equal(a->kind, b->kind);
        assert_true(slice_equal(a->column.family, b->column.family) &&
                    slice_equal(a->column.qualifier, b->column.qualifier));
        assert_true(a->test.relation == b->test.relation && a->test.comparator == b->test.comparator &&
                    slice_equal(a->test.operand, b->test.operand));
        assert_true(slice_equal(a->qualifiers.start, b->qualifiers.start) &&
                    slice_equal(a->qualifiers.stop, b->qualifiers.stop));
        assert_true(a->limit == b->limit && a->offset == b->offset);
        assert_true(a->drop_column == b->drop_column && a->drop_if_missing == b->drop_if_missing &&
                    a->newest_only == b->newest_only && a->length_as_value == b->length_as_value);
        assert_int_equal(a->count, b->count);
        for (size_t i = 0; i < a->count; i++)
            assert_true(a->strings ? slice_equal(a->strings[i], b->strings[i])
                                   : a->timestamps[i] == b->timestamps[i]);
        assert_same_tree(a->operands, b->operands);
    }
    assert_true(!a && !b);
}

static void agrees_by(struct fixture *fixture, int (*parse)(struct filter **, struct slice, struct error *),
                      const char *text, struct filter *node)
{
    struct filter *parsed = NULL;
    assert_succeeds(filter_builder_add(&fixture->builder, node), &fixture->err);
    assert_succeeds(parse(&parsed, S(text), &fixture->err), &fixture->err);
    assert_non_null(parsed->operands);
    assert_same_tree(fixture->filter, parsed);
    filter_free(parsed);
    restart(fixture);
}

static void agrees(struct fixture *fixture, const char *text, struct filter *node)
{
    agrees_by(fixture, filter_add_text, text, node);
}

static void refused(struct fixture *fixture, const char *cause, struct filter *node)
{
    assert_int_equal(filter_builder_add(&fixture->builder, node), -EINVAL);
    assert_non_null(strstr(fixture->err.message, cause));
    assert_null(fixture->filter->operands);
    restart(fixture);
}

static const struct column column = {SLICE_LITERAL("f"), SLICE_LITERAL("q"), SCOPE_COLUMN};

#define TEST(relation, comparator, operand)                                                                  \
    filter_new_comparison(b, RELATION_##relation, COMPARATOR_##comparator, S(operand))

static void every_filter_agrees_with_its_text(void **state UNUSED)
{
    struct fixture f = {0};
    struct filter_builder *b = restart(&f);
    agrees(&f, "PrefixFilter('it''s')", filter_new_prefix(b, S("it's")));
    agrees(&f, "InclusiveStopFilter('k')", filter_new_inclusive_stop(b, S("k")));
    agrees(&f, "PageFilter(7)", filter_new_page(b, 7));
    agrees(&f, "FirstKeyOnlyFilter()", filter_new_first_key(b));
    agrees(&f, "KeyOnlyFilter()", filter_new_key_only(b, false));
    agrees(&f, "KeyOnlyFilter(true)", filter_new_key_only(b, true));
    agrees(&f, "ColumnCountGetFilter(3)", filter_new_column_page(b, 3, 0));
    agrees(&f, "ColumnPaginationFilter(3, 4)", filter_new_column_page(b, 3, 4));
    agrees(&f, "TimestampsFilter()", filter_new_timestamps(b, NULL, 0));
    agrees(&f, "TimestampsFilter(2, 9, 5)", filter_new_timestamps(b, (int64_t[]){9, 5, 2}, 3));
    agrees(&f, "ColumnPrefixFilter('a')",
           filter_new_column_prefixes(b, (struct slice[]){S("ab"), S("a")}, 2));
    agrees(&f, "MultipleColumnPrefixFilter('a', 'b')",
           filter_new_column_prefixes(b, (struct slice[]){S("b"), S("a")}, 2));
    agrees(&f, "ColumnRangeFilter('a', false, 'c', true)",
           filter_new_column_range(b, slice_at("a", 2), true, slice_at("c", 2), false));
    agrees(&f, "ColumnRangeFilter('a', true, '', false)",
           filter_new_column_range(b, S("a"), true, S(""), true));
    agrees(&f, "RowFilter(<, 'binary:r')", filter_new_compare(b, FILTER_ROW, TEST(LESS, BINARY, "r")));
    agrees(&f, "FamilyFilter(>=, 'binaryprefix:f')",
           filter_new_compare(b, FILTER_FAMILY, TEST(GREATER_OR_EQUAL, BINARY_PREFIX, "f")));
    agrees(&f, "QualifierFilter(=, 'regexstring:a:+')",
           filter_new_compare(b, FILTER_QUALIFIER, TEST(EQUAL, REGEX, "a:+")));
    agrees(&f, "ValueFilter(!=, 'substring:x')",
           filter_new_compare(b, FILTER_VALUE, TEST(NOT_EQUAL, SUBSTRING, "x")));
    agrees(&f, "ColumnValueFilter('f', 'q', =, 'regexstringnocase:x')",
           filter_new_column_value(b, column, TEST(EQUAL, REGEX_NO_CASE, "x")));
    agrees(&f, "SingleColumnValueFilter('f', 'q', >, 'binary:x')",
           filter_new_single_column_value(b, column, TEST(GREATER, BINARY, "x"),
                                          (struct single_column_options){0}));
    agrees(&f, "SingleColumnValueExcludeFilter('f', 'q', <=, 'binary:x', true, false)",
           filter_new_single_column_value(b, column, TEST(LESS_OR_EQUAL, BINARY, "x"),
                                          (struct single_column_options){true, true, true}));
    agrees(&f, "DependentColumnFilter('f', 'q')", filter_new_dependent_column(b, column, false, NULL));
    agrees(&f, "DependentColumnFilter('f', 'q', true, =, 'binary:x')",
           filter_new_dependent_column(b, column, true, TEST(EQUAL, BINARY, "x")));

    agrees_by(&f, filter_add_where, "f:q<=1.5",
              filter_new_where(b, column, TEST(LESS_OR_EQUAL, NUMBER, "1.5")));
    agrees_by(&f, filter_add_where, "f:q>\\x41", filter_new_where(b, column, TEST(GREATER, BINARY, "A")));
    agrees_by(&f, filter_add_where, "f:q~^a", filter_new_where(b, column, TEST(EQUAL, REGEX, "^a")));
    agrees_by(&f, filter_add_integer, "f:q", filter_new_integer(b, column));

    struct filter *inner[] = {filter_new_page(b, 1),
                              filter_new_skip(b, filter_new_skip(b, filter_new_page(b, 2)))};
    struct filter *both[] = {filter_new_while(b, filter_new_page(b, 3)), filter_new_page(b, 4)};
    struct filter *outer[] = {filter_new_list(b, FILTER_OR, inner, 2),
                              filter_new_list(b, FILTER_AND, both, 2)};
    agrees(&f, "PageFilter(1) OR SKIP SKIP PageFilter(2) OR WHILE PageFilter(3) AND PageFilter(4)",
           filter_new_list(b, FILTER_OR, outer, 2));
    filter_free(f.filter);
}

static void a_bad_part_fails_the_whole_term(void **state UNUSED)
{
    struct fixture f = {0};
    struct filter_builder *b = restart(&f);
    refused(&f, "expected = or !=",
            filter_new_skip(b, filter_new_compare(b, FILTER_ROW, TEST(LESS, REGEX, "a"))));
    refused(&f, "regular expression", filter_new_compare(b, FILTER_ROW, TEST(EQUAL, REGEX, "(")));
    refused(&f, "no such relation", filter_new_compare(b, FILTER_ROW, TEST(ANY, BINARY, "a")));
    refused(&f, "a comparison tests", filter_new_compare(b, FILTER_PREFIX, TEST(EQUAL, BINARY, "a")));
    refused(&f, "only a where test", filter_new_compare(b, FILTER_VALUE, TEST(LESS, NUMBER, "1")));
    refused(&f, "not a number", filter_new_where(b, column, TEST(LESS, NUMBER, "one")));
    refused(&f, "a where test compares", filter_new_where(b, column, TEST(EQUAL, SUBSTRING, "a")));
    refused(&f, "part of another", filter_new_while(b, filter_new_integer(b, column)));
    refused(&f, "given twice", filter_new_column_prefixes(b, (struct slice[]){S("a"), S("a")}, 2));
    refused(&f, "at least one", filter_new_column_prefixes(b, NULL, 0));
    refused(&f, "negative", filter_new_timestamps(b, (int64_t[]){1, -1}, 2));
    refused(&f, "one or more", filter_new_list(b, FILTER_OR, NULL, 0));

    struct filter *deep = filter_new_first_key(b);
    for (int i = 0; i < 100000; i++)
        deep = filter_new_skip(b, deep);
    refused(&f, "nest more than", deep);
    filter_free(f.filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_filter_agrees_with_its_text),
        cmocka_unit_test(a_bad_part_fails_the_whole_term),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
