#include "engine/filter/forms.h"

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/base/text/suggest.h"

/* Reads a filter's arguments in order. Only the first error is kept. */
struct reader {
    const struct filter_argument *next;
    size_t left;
    struct filter_builder *builder; /* The builder records the first error. */
    struct arena *arena;            /* Holds lists of arguments until the builder has copied them. */
    const struct filter_argument *fault;
};

struct filter_form {
    struct filter_syntax syntax;
    /* Bit N is set if the filter accepts N arguments. Bit 31 stands for 31 or more. */
    unsigned counts;
    struct filter *(*build)(struct reader *in);
};

#define TAKES(count) (1U << (count))
#define TAKES_AT_LEAST(count) (~0U << (count))

/* ---- Arguments ---- */

static void refuse(struct reader *in, const struct filter_argument *argument, const char *expected)
{
    if (in->builder->rc < 0)
        return;
    const char *quote = argument->quoted ? "'" : "";
    in->builder->rc = error_set(in->builder->err, -EINVAL, "expected %s, not %s%s%s", expected, quote,
                                SHOWN(argument->text), quote);
    in->fault = argument;
}

static const struct filter_argument *take(struct reader *in)
{
    in->left--;
    return in->next++;
}

static struct slice take_string(struct reader *in)
{
    const struct filter_argument *argument = take(in);
    if (!argument->quoted)
        refuse(in, argument, "a string in single quotes");
    return argument->text;
}

static bool is_word(const struct filter_argument *argument, const char *word)
{
    return !argument->quoted && keyword_is(argument->text, word);
}

static bool take_boolean(struct reader *in)
{
    const struct filter_argument *argument = take(in);
    const bool value = is_word(argument, "true");
    if (!value && !is_word(argument, "false"))
        refuse(in, argument, "true or false");
    return value;
}

static uint64_t take_number(struct reader *in)
{
    const struct filter_argument *argument = take(in);
    int64_t number = 0;
    if (argument->quoted || !parse_int64(argument->text, &number) || number < 0)
        refuse(in, argument, "a whole number from 0 to 9223372036854775807");
    return (uint64_t)number;
}

static enum relation take_relation(struct reader *in)
{
    const struct filter_argument *argument = take(in);
    for (enum relation relation = RELATION_LESS; relation < RELATION_ANY; relation++)
        if (is_word(argument, relation_spelling(relation)))
            return relation;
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

/* Takes two arguments: an operator and a comparator. */
static const struct comparison *take_test(struct reader *in)
{
    const struct filter_argument *sign = in->next;
    const enum relation relation = take_relation(in);
    const struct filter_argument *argument = in->next;
    enum comparator comparator = COMPARATOR_BINARY;
    struct slice name;
    struct slice operand;
    if (!slice_cut(take_string(in), ':', &name, &operand) || !find_comparator(name, &comparator))
        refuse(
            in, argument,
            "'TYPE:OPERAND' with the type binary, binaryprefix, regexstring, regexstringnocase or substring");
    const struct comparison *test = filter_new_comparison(in->builder, relation, comparator, operand);
    if (!test && !in->fault)
        in->fault = comparator_takes_relation(comparator, relation) ? argument : sign;
    return test;
}

static struct column take_column(struct reader *in)
{
    const struct slice family = take_string(in);
    return (struct column){family, take_string(in), SCOPE_COLUMN};
}

/* ---- One function for each form ---- */

static struct filter *build_row(struct reader *in)
{
    return filter_new_compare(in->builder, FILTER_ROW, take_test(in));
}

static struct filter *build_family(struct reader *in)
{
    return filter_new_compare(in->builder, FILTER_FAMILY, take_test(in));
}

static struct filter *build_qualifier(struct reader *in)
{
    return filter_new_compare(in->builder, FILTER_QUALIFIER, take_test(in));
}

static struct filter *build_value(struct reader *in)
{
    return filter_new_compare(in->builder, FILTER_VALUE, take_test(in));
}

static struct filter *build_prefix(struct reader *in)
{
    return filter_new_prefix(in->builder, take_string(in));
}

static struct filter *build_inclusive_stop(struct reader *in)
{
    return filter_new_inclusive_stop(in->builder, take_string(in));
}

static struct filter *build_page(struct reader *in)
{
    return filter_new_page(in->builder, take_number(in));
}

static struct filter *build_first_key(struct reader *in)
{
    return filter_new_first_key(in->builder);
}

static struct filter *build_key_only(struct reader *in)
{
    return filter_new_key_only(in->builder, in->left > 0 && take_boolean(in));
}

static struct filter *build_column_page(struct reader *in)
{
    const uint64_t limit = take_number(in);
    return filter_new_column_page(in->builder, limit, in->left > 0 ? take_number(in) : 0);
}

static struct filter *build_column_prefixes(struct reader *in)
{
    const size_t count = in->left;
    struct slice *prefixes = ARENA_NEW(in->arena, struct slice, count);
    for (size_t i = 0; prefixes && i < count; i++)
        prefixes[i] = take_string(in);
    return prefixes ? filter_new_column_prefixes(in->builder, prefixes, count) : NULL;
}

static struct filter *build_timestamps(struct reader *in)
{
    const size_t count = in->left;
    int64_t *timestamps = ARENA_NEW(in->arena, int64_t, count);
    for (size_t i = 0; timestamps && i < count; i++)
        timestamps[i] = (int64_t)take_number(in);
    return timestamps ? filter_new_timestamps(in->builder, timestamps, count) : NULL;
}

static struct filter *build_column_range(struct reader *in)
{
    const struct slice min = take_string(in);
    const bool includes_min = take_boolean(in);
    const struct slice max = take_string(in);
    return filter_new_column_range(in->builder, min, includes_min, max, take_boolean(in));
}

static struct filter *build_column_value(struct reader *in)
{
    const struct column column = take_column(in);
    return filter_new_column_value(in->builder, column, take_test(in));
}

static struct filter *build_single_column_with(struct reader *in, struct single_column_options options)
{
    const struct column column = take_column(in);
    const struct comparison *test = take_test(in);
    options.drop_if_missing = in->left > 0 && take_boolean(in);
    options.all_versions = in->left > 0 && !take_boolean(in);
    return filter_new_single_column_value(in->builder, column, test, options);
}

static struct filter *build_single_column(struct reader *in)
{
    return build_single_column_with(in, (struct single_column_options){0});
}

static struct filter *build_single_column_exclude(struct reader *in)
{
    return build_single_column_with(in, (struct single_column_options){.drop_column = true});
}

static struct filter *build_dependent_column(struct reader *in)
{
    const struct column column = take_column(in);
    const bool drop_column = in->left > 0 && take_boolean(in);
    return filter_new_dependent_column(in->builder, column, drop_column, in->left > 0 ? take_test(in) : NULL);
}

#define TEST "OPERATOR, 'COMPARATOR'"
#define COLUMN "'FAMILY', 'QUALIFIER'"
#define SINGLE_COLUMN COLUMN ", " TEST "[, DROP_IF_MISSING, NEWEST_ONLY]"

static const struct filter_form forms[] = {
    {{"ColumnCountGetFilter", "LIMIT"}, TAKES(1), build_column_page},
    {{"ColumnPaginationFilter", "LIMIT, OFFSET"}, TAKES(2), build_column_page},
    {{"ColumnPrefixFilter", "'PREFIX'"}, TAKES(1), build_column_prefixes},
    {{"ColumnRangeFilter", "'MIN', INCLUSIVE, 'MAX', INCLUSIVE"}, TAKES(4), build_column_range},
    {{"ColumnValueFilter", COLUMN ", " TEST}, TAKES(4), build_column_value},
    {{"DependentColumnFilter", COLUMN "[, DROP[, " TEST "]]"},
     TAKES(2) | TAKES(3) | TAKES(5),
     build_dependent_column},
    {{"FamilyFilter", TEST}, TAKES(2), build_family},
    {{"FirstKeyOnlyFilter", ""}, TAKES(0), build_first_key},
    {{"InclusiveStopFilter", "'KEY'"}, TAKES(1), build_inclusive_stop},
    {{"KeyOnlyFilter", "[LENGTH_AS_VALUE]"}, TAKES(0) | TAKES(1), build_key_only},
    {{"MultipleColumnPrefixFilter", "'PREFIX', ..."}, TAKES_AT_LEAST(1), build_column_prefixes},
    {{"PageFilter", "ROWS"}, TAKES(1), build_page},
    {{"PrefixFilter", "'PREFIX'"}, TAKES(1), build_prefix},
    {{"QualifierFilter", TEST}, TAKES(2), build_qualifier},
    {{"RowFilter", TEST}, TAKES(2), build_row},
    {{"SingleColumnValueExcludeFilter", SINGLE_COLUMN}, TAKES(4) | TAKES(6), build_single_column_exclude},
    {{"SingleColumnValueFilter", SINGLE_COLUMN}, TAKES(4) | TAKES(6), build_single_column},
    {{"TimestampsFilter", "TIMESTAMP, ..."}, TAKES_AT_LEAST(0), build_timestamps},
    {{"ValueFilter", TEST}, TAKES(2), build_value},
};

const struct filter_syntax *filter_syntax_at(size_t index)
{
    return index < COUNT_OF(forms) ? &forms[index].syntax : NULL;
}

const struct filter_form *filter_form_find(struct slice name, struct error *err)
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

struct filter *filter_form_build(const struct filter_form *form, const struct filter_argument *arguments,
                                 size_t count, struct filter_builder *builder, size_t *fault_offset)
{
    if (!(form->counts & TAKES(MIN(count, 31)))) {
        builder->rc = error_set(builder->err, -EINVAL, "expected %s(%s), but it has %zu argument%s",
                                form->syntax.name, form->syntax.arguments, count, count == 1 ? "" : "s");
        return NULL;
    }
    struct arena arena = {0};
    struct reader in = {.next = arguments, .left = count, .builder = builder, .arena = &arena};
    struct filter *node = form->build(&in);
    if (arena.failed)
        builder->rc = error_no_memory(builder->err);
    arena_free(&arena);
    if (in.fault)
        *fault_offset = in.fault->offset;
    if (builder->rc < 0)
        error_prefix(builder->err, "%s", form->syntax.name);
    return node;
}
