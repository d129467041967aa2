#include "engine/filter/calls.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/base/text/suggest.h"
#include "engine/filter/comparison.h"

/* Hands out a call's arguments in order. The first refusal sticks, and later takes then give zeros. */
struct reader {
    const struct argument *next;
    size_t left;
    struct filter_tree *tree;
    int rc;
    const struct argument *fault;
    struct error *err;
};

struct call_form {
    struct filter_syntax syntax;
    enum filter_kind kind;
    unsigned
        counts; /* a bit for each number of arguments that it takes; the last bit is for all larger ones */
    void (*build)(struct reader *in, struct filter *node);
};

#define TAKES(count) (1U << (count))
#define TAKES_AT_LEAST(count) (~0U << (count))

/* ---- Arguments ---- */

static void refuse(struct reader *in, const struct argument *argument, const char *expected)
{
    if (in->rc < 0)
        return;
    const char *quote = argument->quoted ? "'" : "";
    in->rc =
        error_set(in->err, -EINVAL, "expected %s, not %s%s%s", expected, quote, SHOWN(argument->text), quote);
    in->fault = argument;
}

static const struct argument *take(struct reader *in)
{
    in->left--;
    return in->next++;
}

static struct slice take_string(struct reader *in)
{
    const struct argument *argument = take(in);
    if (!argument->quoted)
        refuse(in, argument, "a string in single quotes");
    return argument->text;
}

static bool is_word(const struct argument *argument, const char *word)
{
    return !argument->quoted && argument->text.len == strlen(word) &&
           strncasecmp((const char *)argument->text.data, word, argument->text.len) == 0;
}

static bool take_boolean(struct reader *in)
{
    const struct argument *argument = take(in);
    const bool value = is_word(argument, "true");
    if (!value && !is_word(argument, "false"))
        refuse(in, argument, "true or false");
    return value;
}

static uint64_t take_number(struct reader *in)
{
    const struct argument *argument = take(in);
    int64_t number = 0;
    if (argument->quoted || !parse_int64(argument->text, &number) || number < 0)
        refuse(in, argument, "a whole number from 0 to 9223372036854775807");
    return (uint64_t)number;
}

static enum relation take_relation(struct reader *in)
{
    static const char *const spellings[] = {
        [RELATION_LESS] = "<",       [RELATION_LESS_OR_EQUAL] = "<=",    [RELATION_EQUAL] = "=",
        [RELATION_NOT_EQUAL] = "!=", [RELATION_GREATER_OR_EQUAL] = ">=", [RELATION_GREATER] = ">",
    };
    const struct argument *argument = take(in);
    for (unsigned relation = RELATION_LESS; relation < COUNT_OF(spellings); relation++)
        if (is_word(argument, spellings[relation]))
            return (enum relation)relation;
    refuse(in, argument, "one of < <= = != >= >");
    return RELATION_EQUAL;
}

static bool find_comparator(struct slice name, enum comparator *comparator)
{
    static const char *const names[] = {
        [COMPARATOR_BINARY] = "binary",       [COMPARATOR_BINARY_PREFIX] = "binaryprefix",
        [COMPARATOR_REGEX] = "regexstring",   [COMPARATOR_REGEX_NO_CASE] = "regexstringnocase",
        [COMPARATOR_SUBSTRING] = "substring",
    };
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && slice_is(name, names[i])) {
            *comparator = (enum comparator)i;
            return true;
        }
    }
    return false;
}

/* Two arguments: an operator and a comparator. */
static void take_test(struct reader *in, struct comparison *test)
{
    const struct argument *sign = in->next;
    test->relation = take_relation(in);
    const struct argument *argument = in->next;
    struct slice name;
    if (!slice_cut(take_string(in), ':', &name, &test->operand) || !find_comparator(name, &test->comparator))
        refuse(
            in, argument,
            "'TYPE:OPERAND' with the type binary, binaryprefix, regexstring, regexstringnocase or substring");
    if (comparator_searches(test->comparator) && test->relation != RELATION_EQUAL &&
        test->relation != RELATION_NOT_EQUAL)
        refuse(in, sign, "= or != before a substring or a regular expression");
    if (in->rc == 0) {
        in->rc = tree_prepare(in->tree, test, in->err);
        in->fault = argument;
    }
}

static void take_column(struct reader *in, struct column *column)
{
    column->family = take_string(in);
    column->qualifier = take_string(in);
}

/* ---- Nodes. A failed allocation is found later, in the tree's arena. ---- */

static void build_nothing(struct reader *in UNUSED, struct filter *node UNUSED)
{
}

static void build_test(struct reader *in, struct filter *node)
{
    take_test(in, &node->test);
}

static void build_key_only(struct reader *in, struct filter *node)
{
    node->length_as_value = in->left > 0 && take_boolean(in);
}

static void build_limit(struct reader *in, struct filter *node)
{
    node->limit = take_number(in);
    node->offset = in->left > 0 ? take_number(in) : 0;
}

static void build_strings(struct reader *in, struct filter *node)
{
    const size_t count = in->left;
    struct slice *strings = ARENA_NEW(&in->tree->arena, struct slice, count);
    if (!strings)
        return;
    for (size_t i = 0; i < count; i++)
        strings[i] = take_string(in);
    qsort(strings, count, sizeof *strings, slice_order);
    for (size_t i = 1; i < count && in->rc == 0; i++)
        if (slice_equal(strings[i], strings[i - 1]))
            in->rc = error_set(in->err, -EINVAL, "the prefix '%s' is given twice", SHOWN(strings[i]));

    node->strings = strings;
    for (size_t i = 0; i < count; i++)
        if (node->count == 0 || !slice_starts_with(strings[i], strings[node->count - 1]))
            strings[node->count++] = strings[i];
}

static void build_timestamps(struct reader *in, struct filter *node)
{
    int64_t *timestamps = ARENA_NEW(&in->tree->arena, int64_t, in->left);
    if (!timestamps)
        return;
    while (in->left > 0)
        timestamps[node->count++] = (int64_t)take_number(in);
    qsort(timestamps, node->count, sizeof *timestamps, timestamp_order);
    node->timestamps = timestamps;
}

static void build_column_range(struct reader *in, struct filter *node)
{
    struct key_range *range = &node->qualifiers;
    range->start = take_string(in);
    if (!take_boolean(in) && range->start.len > 0)
        range->start = key_successor(range->start, &in->tree->arena);
    range->stop = take_string(in);
    if (take_boolean(in) && range->stop.len > 0)
        range->stop = key_successor(range->stop, &in->tree->arena);
}

static void build_column_value(struct reader *in, struct filter *node)
{
    take_column(in, &node->column);
    take_test(in, &node->test);
}

static void build_single_column(struct reader *in, struct filter *node)
{
    build_column_value(in, node);
    node->drop_if_missing = in->left > 0 && take_boolean(in);
    node->newest_only = in->left == 0 || take_boolean(in);
}

static void build_single_column_exclude(struct reader *in, struct filter *node)
{
    build_single_column(in, node);
    node->drop_column = true;
}

static void build_dependent_column(struct reader *in, struct filter *node)
{
    take_column(in, &node->column);
    node->drop_column = in->left > 0 && take_boolean(in);
    node->test.relation = RELATION_ANY;
    if (in->left > 0)
        take_test(in, &node->test);
}

#define TEST "OPERATOR, 'COMPARATOR'"
#define COLUMN "'FAMILY', 'QUALIFIER'"
#define SINGLE_COLUMN COLUMN ", " TEST "[, DROP_IF_MISSING, NEWEST_ONLY]"

static const struct call_form forms[] = {
    {{"ColumnCountGetFilter", "LIMIT"}, FILTER_COLUMN_PAGE, TAKES(1), build_limit},
    {{"ColumnPaginationFilter", "LIMIT, OFFSET"}, FILTER_COLUMN_PAGE, TAKES(2), build_limit},
    {{"ColumnPrefixFilter", "'PREFIX'"}, FILTER_COLUMN_PREFIX, TAKES(1), build_strings},
    {{"ColumnRangeFilter", "'MIN', INCLUSIVE, 'MAX', INCLUSIVE"},
     FILTER_COLUMN_RANGE,
     TAKES(4),
     build_column_range},
    {{"ColumnValueFilter", COLUMN ", " TEST}, FILTER_COLUMN_VALUE, TAKES(4), build_column_value},
    {{"DependentColumnFilter", COLUMN "[, DROP[, " TEST "]]"},
     FILTER_DEPENDENT_COLUMN,
     TAKES(2) | TAKES(3) | TAKES(5),
     build_dependent_column},
    {{"FamilyFilter", TEST}, FILTER_FAMILY, TAKES(2), build_test},
    {{"FirstKeyOnlyFilter", ""}, FILTER_FIRST_KEY, TAKES(0), build_nothing},
    {{"InclusiveStopFilter", "'KEY'"}, FILTER_INCLUSIVE_STOP, TAKES(1), build_strings},
    {{"KeyOnlyFilter", "[LENGTH_AS_VALUE]"}, FILTER_KEY_ONLY, TAKES(0) | TAKES(1), build_key_only},
    {{"MultipleColumnPrefixFilter", "'PREFIX', ..."}, FILTER_COLUMN_PREFIX, TAKES_AT_LEAST(1), build_strings},
    {{"PageFilter", "ROWS"}, FILTER_PAGE, TAKES(1), build_limit},
    {{"PrefixFilter", "'PREFIX'"}, FILTER_PREFIX, TAKES(1), build_strings},
    {{"QualifierFilter", TEST}, FILTER_QUALIFIER, TAKES(2), build_test},
    {{"RowFilter", TEST}, FILTER_ROW, TAKES(2), build_test},
    {{"SingleColumnValueExcludeFilter", SINGLE_COLUMN},
     FILTER_SINGLE_COLUMN_VALUE,
     TAKES(4) | TAKES(6),
     build_single_column_exclude},
    {{"SingleColumnValueFilter", SINGLE_COLUMN},
     FILTER_SINGLE_COLUMN_VALUE,
     TAKES(4) | TAKES(6),
     build_single_column},
    {{"TimestampsFilter", "TIMESTAMP, ..."}, FILTER_TIMESTAMPS, TAKES_AT_LEAST(0), build_timestamps},
    {{"ValueFilter", TEST}, FILTER_VALUE, TAKES(2), build_test},
};

const struct filter_syntax *filter_syntax_at(size_t index)
{
    return index < COUNT_OF(forms) ? &forms[index].syntax : NULL;
}

const struct call_form *call_form_find(struct slice name, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (slice_is(name, forms[i].syntax.name))
            return &forms[i];
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        suggestion_consider(&suggestion, forms[i].syntax.name);
    suggestion_consider(&suggestion, "SKIP");
    suggestion_consider(&suggestion, "WHILE");
    if (suggestion.best)
        error_describe(err, -EINVAL, REASON_NONE, "unknown filter %s; did you mean %s?", SHOWN(name),
                       suggestion.best);
    else
        error_describe(err, -EINVAL, REASON_NONE, "unknown filter %s; show_filters lists them", SHOWN(name));
    return NULL;
}

int call_form_build(const struct call_form *form, const struct argument *arguments, size_t count,
                    struct filter_tree *tree, struct filter **out, size_t *fault_offset, struct error *err)
{
    if (!(form->counts & TAKES(MIN(count, 31))))
        return error_set(err, -EINVAL, "expected %s(%s), but it has %zu argument%s", form->syntax.name,
                         form->syntax.arguments, count, count == 1 ? "" : "s");
    *out = tree_new_node(tree, form->kind);
    if (!*out)
        return error_no_memory(err);
    struct reader in = {.next = arguments, .left = count, .tree = tree, .err = err};
    form->build(&in, *out);
    if (in.rc == 0)
        return 0;
    if (in.fault)
        *fault_offset = in.fault->offset;
    error_prefix(err, "%s", form->syntax.name);
    return in.rc;
}
