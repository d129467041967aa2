#include <ctype.h>
#include <inttypes.h>

#include "engine/base/escape.h"
#include "tests/model/naive_node.h"

static const char *const signs[] = {"=", "!=", "<", "<=", ">", ">="};

/* Each letter is an argument: String, Number, Flag, Column or Test. */
static const struct {
    const char *name;
    const char *arguments;
} calls[] = {
    [NAIVE_KEY_ONLY] = {"KeyOnlyFilter", "F"},
    [NAIVE_FIRST_KEY] = {"FirstKeyOnlyFilter", ""},
    [NAIVE_PREFIX] = {"PrefixFilter", "S"},
    [NAIVE_STOP] = {"InclusiveStopFilter", "S"},
    [NAIVE_PAGE] = {"PageFilter", "N"},
    [NAIVE_ROW] = {"RowFilter", "T"},
    [NAIVE_FAMILY] = {"FamilyFilter", "T"},
    [NAIVE_QUALIFIER] = {"QualifierFilter", "T"},
    [NAIVE_VALUE] = {"ValueFilter", "T"},
    [NAIVE_COLUMN_PREFIX] = {"ColumnPrefixFilter", "S"},
    [NAIVE_COLUMN_PREFIXES] = {"MultipleColumnPrefixFilter", "SS"},
    [NAIVE_COLUMN_RANGE] = {"ColumnRangeFilter", "SFSF"},
    [NAIVE_COLUMN_COUNT] = {"ColumnCountGetFilter", "N"},
    [NAIVE_COLUMN_PAGE] = {"ColumnPaginationFilter", "NN"},
    [NAIVE_TIMESTAMPS] = {"TimestampsFilter", "NN"},
    [NAIVE_COLUMN_VALUE] = {"ColumnValueFilter", "CT"},
    [NAIVE_SINGLE] = {"SingleColumnValueFilter", "CTFF"},
    [NAIVE_SINGLE_EXCLUDE] = {"SingleColumnValueExcludeFilter", "CTFF"},
    [NAIVE_DEPENDENT] = {"DependentColumnFilter", "CFT"},
};

static struct slice draw_operand(struct dice *dice, enum naive_kind kind)
{
    switch (kind) {
    case NAIVE_PREFIX:
    case NAIVE_STOP:
    case NAIVE_ROW: {
        const struct slice key = dice_key(dice);
        return dice_chance(dice, 50) ? key : slice_head(key, dice_below(dice, 4));
    }
    case NAIVE_FAMILY:
        return family_name(dice_below(dice, FAMILY_COUNT));
    case NAIVE_QUALIFIER:
    case NAIVE_COLUMN_PREFIX:
    case NAIVE_COLUMN_PREFIXES:
    case NAIVE_COLUMN_RANGE:
        return dice_qualifier(dice);
    default:
        return dice_word(dice);
    }
}

static bool is_alphanumeric(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum(text.data[i]))
            return false;
    return true;
}

static void draw_arguments(struct dice *dice, struct naive_node *node)
{
    node->column = dice_column(dice);
    node->column.family = family_name(dice_below(dice, FAMILY_COUNT)); /* the table may lack it */
    for (size_t i = 0; i < 2; i++) {
        do
            node->strings[i] = draw_operand(dice, node->kind);
        while (i == 1 && slice_equal(node->strings[0], node->strings[1]));
        node->numbers[i] =
            node->kind == NAIVE_TIMESTAMPS ? dice_entry(dice).cell.timestamp : (int64_t)dice_below(dice, 5);
        node->flags[i] = dice_chance(dice, 50);
    }
    node->comparator = (enum naive_comparator)dice_below(dice, is_alphanumeric(node->strings[0]) ? 4 : 2);
    node->sign = signs[dice_below(dice, node->comparator >= NAIVE_SUBSTRING ? 2 : COUNT_OF(signs))];
}

static struct naive_node *draw_node(struct dice *dice, size_t depth)
{
    static const enum naive_kind branches[] = {NAIVE_AND, NAIVE_AND, NAIVE_AND,  NAIVE_OR,
                                               NAIVE_OR,  NAIVE_OR,  NAIVE_SKIP, NAIVE_WHILE};
    struct naive_node *node = ARENA_NEW(dice->arena, struct naive_node, 1);
    if (depth == 0 || dice_chance(dice, 25)) {
        node->kind = (enum naive_kind)(NAIVE_KEY_ONLY + dice_below(dice, NAIVE_KINDS - NAIVE_KEY_ONLY));
        draw_arguments(dice, node);
        return node;
    }
    node->kind = RANDOM_PICK(&dice->random, branches);
    node->left = draw_node(dice, depth - 1);
    if (node->kind <= NAIVE_OR)
        node->right = draw_node(dice, depth - 1);
    return node;
}

static void add_quoted(struct buffer *text, const char *prefix, struct slice bytes)
{
    buffer_printf(text, "'%s", prefix);
    for (size_t i = 0; i < bytes.len; i++)
        buffer_add(text, bytes.data[i] == '\'' ? slice_of("''") : slice_at(&bytes.data[i], 1));
    buffer_add_byte(text, '\'');
}

static void add_call(struct buffer *text, const struct naive_node *node)
{
    static const char *const comparators[] = {"binary:", "binaryprefix:", "substring:", "regexstring:^"};
    const struct slice *string = node->strings;
    const int64_t *number = node->numbers;
    const bool *flag = node->flags;
    buffer_printf(text, "%s(", calls[node->kind].name);
    for (const char *argument = calls[node->kind].arguments; *argument; argument++) {
        if (*argument == 'S') {
            add_quoted(text, "", *string++);
        } else if (*argument == 'N') {
            buffer_printf(text, "%" PRId64, *number++);
        } else if (*argument == 'F') {
            buffer_add_text(text, *flag++ ? "true" : "false");
        } else if (*argument == 'C') {
            add_quoted(text, "", node->column.family);
            buffer_add_byte(text, ',');
            add_quoted(text, "", node->column.qualifier);
        } else {
            buffer_printf(text, "%s,", node->sign);
            add_quoted(text, comparators[node->comparator], *string);
        }
        buffer_add_text(text, argument[1] ? "," : "");
    }
    buffer_add_byte(text, ')');
}

/* With only the brackets that the binding of the operators needs. */
static void add_node(struct buffer *text, const struct naive_node *node, enum naive_kind parent)
{
    if (!node->left) {
        add_call(text, node);
    } else if (!node->right) {
        buffer_add_text(text, node->kind == NAIVE_SKIP ? "SKIP " : "WHILE ");
        add_node(text, node->left, node->kind);
    } else {
        const bool brackets = parent != NAIVE_OR && parent != node->kind;
        buffer_add_text(text, brackets ? "(" : "");
        add_node(text, node->left, node->kind);
        buffer_add_text(text, node->kind == NAIVE_AND ? " AND " : " OR ");
        add_node(text, node->right, node->kind);
        buffer_add_text(text, brackets ? ")" : "");
    }
}

static struct naive_where draw_where(struct dice *dice, struct buffer *text)
{
    struct naive_where where = {.column = dice_column(dice)};
    where.sign = RANDOM_PICK(&dice->random, signs);
    where.operand = slice_chomp(dice_word(dice));
    buffer_set(text, where.column.family);
    buffer_add_byte(text, ':');
    escape_bytes(text, where.column.qualifier, ESCAPE_FIELD);
    buffer_add_text(text, where.sign);
    buffer_add(text, where.operand);
    where.term = arena_copy(dice->arena, buffer_slice(text));
    return where;
}

struct naive_filter naive_filter_draw(struct dice *dice)
{
    struct naive_filter filter = {0};
    struct buffer text = {0};
    if (dice_chance(dice, 80)) {
        filter.root = draw_node(dice, dice_below(dice, 4));
        add_node(&text, filter.root, NAIVE_OR);
        filter.text = arena_copy(dice->arena, buffer_slice(&text));
    }
    while (filter.where_count < WHERE_MAX && dice_chance(dice, filter.root ? 15 : 50))
        filter.wheres[filter.where_count++] = draw_where(dice, &text);
    filter.has_integer = dice_chance(dice, 10);
    filter.integer = filter.where_count > 0 ? filter.wheres[0].column : dice_column(dice);
    buffer_free(&text);
    return filter;
}
