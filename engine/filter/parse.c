/* The grammar of HBase's filter language:
 *
 *   any     = all { "OR" all }
 *   all     = unary { "AND" unary }
 *   unary   = ( "SKIP" | "WHILE" ) unary | "(" any ")" | NAME "(" { ARGUMENT } ")"
 *
 * Spaces and tabs separate its parts, and commas also separate arguments. */
#include "engine/base/escape.h"
#include "engine/filter/forms.h"

#define BLANKS " \t"

struct parser {
    struct slice text;
    size_t at; /* After a failure, this is the position of the fault. */
    unsigned brackets;
    unsigned prefixes; /* Counts the SKIPs and WHILEs that enclose this position. */
    struct filter_builder builder;
    struct arena arena; /* Holds the text of the arguments. */
    struct buffer arguments;
    struct buffer string;
    struct error *err;
};

static int parse_list(struct parser *parser, enum filter_kind kind, struct filter **out);

static bool next_is_one_of(const struct parser *parser, const char *bytes)
{
    const uint8_t next = parser->at < parser->text.len ? parser->text.data[parser->at] : 0;
    return next != 0 && strchr(bytes, next);
}

static void skip_any_of(struct parser *parser, const char *bytes)
{
    while (next_is_one_of(parser, bytes))
        parser->at++;
}

static bool take_one_of(struct parser *parser, const char *bytes)
{
    const bool found = next_is_one_of(parser, bytes);
    parser->at += found;
    return found;
}

/* Returns the bare word that comes next, which may be empty. */
static struct slice peek_word(struct parser *parser)
{
    skip_any_of(parser, BLANKS);
    struct parser ahead = *parser;
    while (ahead.at < ahead.text.len && !next_is_one_of(&ahead, BLANKS "(),'"))
        ahead.at++;
    return slice_tail(slice_head(parser->text, ahead.at), parser->at);
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    const bool found = slice_is(peek_word(parser), keyword);
    parser->at += found ? strlen(keyword) : 0;
    return found;
}

static int unexpected(const struct parser *parser, const char *expected)
{
    const struct slice rest = slice_tail(parser->text, parser->at);
    if (rest.len == 0)
        return error_set(parser->err, -EINVAL, "expected %s, but the filter ends", expected);
    return error_set(parser->err, -EINVAL, "expected %s, not %s", expected, SHOWN(rest));
}

/* Refuses the characters that a word processor or an input method puts in place of ASCII punctuation. */
static int refuse_lookalikes(struct parser *parser, struct slice word)
{
    static const char *const lookalikes[][2] = {{"‘", "'"},  {"’", "'"},  {"“", "'"}, {"”", "'"},
                                                {"，", ","}, {"（", "("}, {"）", ")"}};
    for (size_t at = 0; at < word.len; at++) {
        for (size_t i = 0; i < COUNT_OF(lookalikes) && word.data[at] >= 0x80; i++) {
            if (slice_starts_with(slice_tail(word, at), slice_of(lookalikes[i][0]))) {
                parser->at += at;
                return error_set(parser->err, -EINVAL, "write the ASCII %s in place of %s", lookalikes[i][1],
                                 lookalikes[i][0]);
            }
        }
    }
    return 0;
}

static int parse_string(struct parser *parser, struct slice *out)
{
    const size_t opening = parser->at++;
    buffer_clear(&parser->string);
    while (!take_one_of(parser, "'") || next_is_one_of(parser, "'")) { /* Two quotes stand for one. */
        if (parser->at == parser->text.len) {
            parser->at = opening;
            return error_set(parser->err, -EINVAL, "this quote is never closed");
        }
        buffer_add_byte(&parser->string, parser->text.data[parser->at++]);
    }
    *out = slice_at(buffer_text(&parser->string), parser->string.len);
    return buffer_check(&parser->string, parser->err);
}

static int parse_argument(struct parser *parser)
{
    struct filter_argument argument = {
        .text = peek_word(parser), .quoted = next_is_one_of(parser, "'"), .offset = parser->at};
    if (!argument.quoted && argument.text.len == 0)
        return unexpected(parser, "an argument or )");
    const int rc =
        argument.quoted ? parse_string(parser, &argument.text) : refuse_lookalikes(parser, argument.text);
    if (rc < 0)
        return rc;
    parser->at += argument.quoted ? 0 : argument.text.len;
    argument.text = arena_copy(&parser->arena, argument.text);
    buffer_add(&parser->arguments, slice_at(&argument, sizeof argument));
    if (parser->arguments.failed || parser->arena.failed)
        return error_no_memory(parser->err);
    if (next_is_one_of(parser, BLANKS ",)"))
        return 0;
    return refuse_lookalikes(parser, peek_word(parser)) < 0 ? -EINVAL : unexpected(parser, "a comma or )");
}

static int parse_form(struct parser *parser, struct filter **out)
{
    const struct slice name = peek_word(parser);
    size_t fault_offset = parser->at;
    if (name.len == 0)
        return unexpected(parser, "a filter");
    int rc = refuse_lookalikes(parser, name);
    if (rc < 0)
        return rc;
    const struct filter_form *form = filter_form_find(name, parser->err);
    if (!form)
        return -EINVAL;
    parser->at += name.len;
    skip_any_of(parser, BLANKS);
    if (!take_one_of(parser, "("))
        return unexpected(parser, "( after the filter's name");

    buffer_clear(&parser->arguments);
    for (skip_any_of(parser, BLANKS ","); !take_one_of(parser, ")"); skip_any_of(parser, BLANKS ",")) {
        rc = parse_argument(parser);
        if (rc < 0)
            return rc;
    }
    *out = filter_form_build(form, BUFFER_ITEMS(&parser->arguments, struct filter_argument),
                             BUFFER_COUNT(&parser->arguments, struct filter_argument), &parser->builder,
                             &fault_offset);
    if (parser->builder.rc < 0)
        parser->at = fault_offset;
    return parser->builder.rc;
}

static int parse_bracket(struct parser *parser, struct filter **out)
{
    if (++parser->brackets > FILTER_DEPTH_MAX)
        return error_set(parser->err, -EINVAL, "brackets nest more than %d deep", FILTER_DEPTH_MAX);
    parser->at++;
    const int rc = parse_list(parser, FILTER_OR, out);
    if (rc < 0)
        return rc;
    parser->brackets--;
    return take_one_of(parser, ")") ? 0 : unexpected(parser, "AND, OR or )");
}

static int parse_unary(struct parser *parser, struct filter **out)
{
    const bool skip = take_keyword(parser, "SKIP");
    if (!skip && !take_keyword(parser, "WHILE"))
        return next_is_one_of(parser, "(") ? parse_bracket(parser, out) : parse_form(parser, out);

    if (++parser->prefixes > FILTER_DEPTH_MAX)
        return error_set(parser->err, -EINVAL, "SKIP and WHILE nest more than %d deep", FILTER_DEPTH_MAX);
    const int rc = parse_unary(parser, out);
    parser->prefixes--;
    if (rc < 0)
        return rc;
    *out = (skip ? filter_new_skip : filter_new_while)(&parser->builder, *out);
    return parser->builder.rc;
}

/* Parses `any` or `all` of the grammar, as `kind` says. */
static int parse_list(struct parser *parser, enum filter_kind kind, struct filter **out)
{
    struct buffer operands = {0};
    int rc;
    do {
        struct filter *operand = NULL;
        rc = kind == FILTER_OR ? parse_list(parser, FILTER_AND, &operand) : parse_unary(parser, &operand);
        buffer_add(&operands, slice_at(&operand, sizeof(struct filter *)));
    } while (rc == 0 && take_keyword(parser, kind == FILTER_OR ? "OR" : "AND"));
    if (rc == 0)
        rc = buffer_check(&operands, parser->err);
    if (rc == 0)
        *out = filter_new_list(&parser->builder, kind, BUFFER_ITEMS(&operands, struct filter *),
                               BUFFER_COUNT(&operands, struct filter *));
    buffer_free(&operands);
    return rc < 0 ? rc : parser->builder.rc;
}

int filter_add_text(struct filter **filter, struct slice text, struct error *err)
{
    struct parser parser = {.text = text, .builder = filter_builder_for(filter, err), .err = err};
    if (parser.builder.rc < 0)
        return parser.builder.rc;
    struct filter *node = NULL;
    int rc = parse_list(&parser, FILTER_OR, &node);
    if (rc == 0 && parser.at < text.len)
        rc = unexpected(&parser, "AND, OR or the end");
    if (rc == 0)
        rc = filter_builder_add(&parser.builder, node);
    if (rc == -EINVAL)
        error_prefix(err, "column %zu of the filter", 1 + utf8_count(slice_head(text, parser.at)));
    arena_free(&parser.arena);
    buffer_free(&parser.arguments);
    buffer_free(&parser.string);
    return rc;
}
