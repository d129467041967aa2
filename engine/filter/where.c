/* Parses the terms `where=` and `int=`. */
#include "engine/base/escape.h"
#include "engine/base/text/decimal.h"
#include "engine/filter/build.h"
#include "engine/filter/tree.h"

struct where_operator {
    const char *spelling;
    enum relation relation;
    enum comparator comparator; /* COMPARATOR_NUMBER falls back to bytes if the operand is not a number. */
};

/* The first match wins, so "<=" must come before "<", and ">=" before ">". */
static const struct where_operator operators[] = {
    {"!=", RELATION_NOT_EQUAL, COMPARATOR_BINARY},
    {"<=", RELATION_LESS_OR_EQUAL, COMPARATOR_NUMBER},
    {">=", RELATION_GREATER_OR_EQUAL, COMPARATOR_NUMBER},
    {"=", RELATION_EQUAL, COMPARATOR_BINARY},
    {"<", RELATION_LESS, COMPARATOR_NUMBER},
    {">", RELATION_GREATER, COMPARATOR_NUMBER},
    {"~", RELATION_EQUAL, COMPARATOR_REGEX},
};

/* These operators of other languages are refused. Otherwise each would be parsed as one of ours, with a stray
 * character in the qualifier or the value. */
static const struct {
    const char *spelling;
    const char *meant;
    size_t stray; /* The index of the stray character. */
} foreign_operators[] = {
    {"==", "=", 1},   {"=>", ">=", 1}, {"=<", "<=", 1}, {"=~", "~", 1},
    {"!==", "!=", 2}, {"<>", "!=", 1}, {"!~", NULL, 0},
};

/* Refuses the text if it starts with an operator of another language. */
static int refuse_foreign_operator(struct slice text, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(foreign_operators); i++) {
        const char *typed = foreign_operators[i].spelling;
        if (!slice_starts_with(text, slice_of(typed)))
            continue;
        const char stray = typed[foreign_operators[i].stray];
        if (!foreign_operators[i].meant)
            return error_set(err, -EINVAL, "%s is no test; a qualifier that ends in %c needs \\x%02X for it",
                             typed, stray, (unsigned)stray);
        return error_set(err, -EINVAL, "%s is no test; write %s, or \\x%02X for a %c that begins the value",
                         typed, foreign_operators[i].meant, (unsigned)stray, stray);
    }
    return 0;
}

static const struct where_operator *split_term(struct slice term, struct slice *column, struct slice *operand)
{
    for (size_t at = 0; at < term.len; at++) {
        for (size_t i = 0; i < COUNT_OF(operators); i++) {
            const struct slice spelling = slice_of(operators[i].spelling);
            if (slice_starts_with(slice_tail(term, at), spelling)) {
                *column = slice_head(term, at);
                *operand = slice_tail(term, at + spelling.len);
                return &operators[i];
            }
        }
    }
    return NULL;
}

/* Parses "family:qualifier", or a qualifier alone, which leaves the family empty. */
static int parse_column(struct slice name, struct column *column, struct error *err)
{
    *column = column_parse(name);
    if (column->family.len == 0)
        return error_set(err, -EINVAL, "'%s' is not a column; write FAMILY:QUALIFIER", SHOWN(name));
    if (column->scope != SCOPE_COLUMN)
        *column = (struct column){.qualifier = name, .scope = SCOPE_COLUMN};
    return 0;
}

static int add_where(struct filter **filter, struct slice name, const struct where_operator *sign,
                     struct slice operand, struct error *err)
{
    struct column column;
    if (parse_column(name, &column, err) < 0)
        return err->code;
    struct decimal number;
    const bool compares_bytes = sign->comparator == COMPARATOR_NUMBER && !decimal_parse(operand, &number);
    struct filter_builder builder = filter_builder_for(filter, err);
    const struct comparison *test = filter_new_comparison(
        &builder, sign->relation, compares_bytes ? COMPARATOR_BINARY : sign->comparator, operand);
    return filter_builder_add(&builder, filter_new_where(&builder, column, test));
}

int filter_add_where(struct filter **filter, struct slice term, struct error *err)
{
    struct slice name;
    struct slice operand;
    const struct where_operator *sign = split_term(term, &name, &operand);
    if (!sign)
        return error_set(err, -EINVAL, "expected FAMILY:QUALIFIER, one of = != < <= > >= ~, and a value");
    for (size_t at = 0; at <= name.len; at++)
        if (refuse_foreign_operator(slice_tail(term, at), err) < 0)
            return err->code;

    struct arena arena = {0};
    name = unescape_copy(&arena, name);
    operand = unescape_copy(&arena, operand);
    const int rc = arena.failed ? error_no_memory(err) : add_where(filter, name, sign, operand, err);
    arena_free(&arena);
    return rc;
}

int filter_add_integer(struct filter **filter, struct slice name, struct error *err)
{
    struct column column;
    if (parse_column(name, &column, err) < 0)
        return err->code;
    struct filter_builder builder = filter_builder_for(filter, err);
    return filter_builder_add(&builder, filter_new_integer(&builder, column));
}

static bool lacks_family(const struct filter *node)
{
    return (KIND(node->kind) & KINDS_OF_TERMS) && node->column.family.len == 0;
}

bool filter_lacks_family(const struct filter *filter)
{
    return filter && filter_any(filter, lacks_family);
}

int filter_supply_family(struct filter *filter, struct slice family, struct error *err)
{
    for (struct filter *node = filter ? filter->operands : NULL; node; node = node->next) {
        if (!lacks_family(node))
            continue;
        if (family.len == 0)
            return error_set(err, -EINVAL,
                             "'%s' is not a column; write FAMILY:QUALIFIER, unless the table has one family",
                             SHOWN(node->column.qualifier));
        node->column.family = family;
    }
    return 0;
}
