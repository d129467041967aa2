#include "engine/base/escape.h"
#include "engine/command/syntax/lexer.h"

static struct nesting *innermost(struct parser *parser)
{
    return &parser->nesting[parser->depth];
}

/* Returns the value that was read last, which may be the value of a pair. */
static struct value *latest_value(struct parser *parser)
{
    struct value *last = innermost(parser)->last;
    return last && last->paired ? last->paired : last;
}

static int refuse_token(const struct token *token, struct error *err)
{
    return error_set(err, -EINVAL, "unexpected '%s'", SHOWN(token->text));
}

static int start_statement(struct parser *parser, const struct token *token, struct input_position position,
                           struct error *err)
{
    if (token->kind == TOKEN_OPEN)
        return error_set(err, -EINVAL, "a command starts with its name: " RUBY_HINT);
    if (token->kind != TOKEN_WORD)
        return error_set(err, -EINVAL, "a command starts with its name; `help` lists them");
    struct statement *statement = arena_alloc(&parser->arena, sizeof *statement);
    if (!statement)
        return error_no_memory(err);
    *statement = (struct statement){.name = {.kind = VALUE_WORD, .text = token->text, .position = position}};
    *(parser->last ? &parser->last->next : &parser->first) = statement;
    parser->last = statement;
    parser->nesting[0] = (struct nesting){.container = &statement->name};
    parser->state = PARSER_AT_START;
    return 0;
}

/* Detects 'a' + 'b'. Commas are optional, so it would otherwise be read as three arguments. */
static bool joins_strings(struct parser *parser, const struct token *token)
{
    const struct value *before = latest_value(parser);
    return token->kind == TOKEN_WORD && slice_is(token->text, "+") && parser->state == PARSER_AFTER_VALUE &&
           before && before->kind == VALUE_STRING;
}

static int add_value(struct parser *parser, enum value_kind kind, const struct token *token,
                     struct input_position position, struct error *err)
{
    if (joins_strings(parser, token))
        return error_set(err, -EINVAL, "+ does not join strings: " RUBY_HINT);
    struct value *value = arena_alloc(&parser->arena, sizeof *value);
    if (!value)
        return error_no_memory(err);
    *value = (struct value){.kind = kind,
                            .after_comma = parser->state == PARSER_AFTER_COMMA,
                            .text = token->text,
                            .position = position};
    struct nesting *nesting = innermost(parser);
    if (parser->state == PARSER_AFTER_ARROW) {
        nesting->last->paired = value;
    } else {
        *(nesting->last ? &nesting->last->next : &nesting->container->items) = value;
        nesting->last = value;
    }
    parser->state = PARSER_AFTER_VALUE;
    return 0;
}

static int open_bracket(struct parser *parser, const struct token *token, struct input_position position,
                        struct error *err)
{
    const uint8_t bracket = token->text.data[0];
    if (bracket == '(') {
        if (parser->depth > 0 || parser->state != PARSER_AT_START || parser->nesting[0].closer)
            return error_set(err, -EINVAL, "parentheses go only around all the arguments: " RUBY_HINT);
        parser->nesting[0].closer = ')';
        return 0;
    }
    if (parser->depth == SYNTAX_DEPTH_MAX)
        return error_set(err, -EFBIG, "brackets nest deeper than the limit of %d", SYNTAX_DEPTH_MAX);
    const int rc = add_value(parser, bracket == '[' ? VALUE_LIST : VALUE_HASH, token, position, err);
    if (rc < 0)
        return rc;
    const struct nesting inner = {.container = latest_value(parser), .closer = bracket == '[' ? ']' : '}'};
    parser->nesting[++parser->depth] = inner;
    parser->state = PARSER_AT_START;
    return 0;
}

/* Turns each sequence of pairs that were written without braces into one hash. */
static int gather_pairs(struct parser *parser, struct value *container, struct error *err)
{
    for (struct value **link = &container->items; *link; link = &(*link)->next) {
        struct value *last = *link;
        if (!last->paired)
            continue;
        while (last->next && last->next->paired)
            last = last->next;
        struct value *hash = arena_alloc(&parser->arena, sizeof *hash);
        if (!hash)
            return error_no_memory(err);
        *hash = (struct value){
            .kind = VALUE_HASH, .items = *link, .next = last->next, .position = (*link)->position};
        last->next = NULL;
        *link = hash;
    }
    return 0;
}

static int check_pairs(struct parser *parser, const struct value *hash, struct error *err)
{
    for (const struct value *key = hash->items; key; key = key->next) {
        if (!key->paired) {
            parser->fault = key->position;
            return error_set(err, -EINVAL,
                             "braces hold pairs such as {NAME => 'f'}, and this has no =>; "
                             "text with braces goes in quotes");
        }
    }
    return 0;
}

static int close_bracket(struct parser *parser, const struct token *token, struct error *err)
{
    struct nesting *nesting = innermost(parser);
    if (parser->state == PARSER_AFTER_ARROW)
        return error_set(err, -EINVAL, "a value is missing after =>");
    if (!nesting->closer)
        return refuse_token(token, err);
    if (nesting->closer != token->text.data[0])
        return error_set(err, -EINVAL, "expected '%c', not '%s'", nesting->closer, SHOWN(token->text));
    if (parser->depth == 0) {
        nesting->closer = 0;
        parser->state = PARSER_AFTER_CALL;
        return 0;
    }
    parser->depth--;
    parser->state = PARSER_AFTER_VALUE;
    if (nesting->container->kind == VALUE_HASH)
        return check_pairs(parser, nesting->container, err);
    return gather_pairs(parser, nesting->container, err);
}

static bool may_end_statement(struct parser *parser)
{
    return !innermost(parser)->closer && parser->state != PARSER_AFTER_COMMA &&
           parser->state != PARSER_AFTER_ARROW;
}

static int end_statement(struct parser *parser, struct error *err)
{
    if (parser->state == PARSER_AT_COMMAND)
        return 0;
    parser->state = PARSER_AT_COMMAND;
    return gather_pairs(parser, &parser->last->name, err);
}

static int take_arrow(struct parser *parser, struct error *err)
{
    const struct value *key = innermost(parser)->last;
    if (parser->state != PARSER_AFTER_VALUE || key->paired || !value_is_text(key))
        return error_set(err, -EINVAL, "a name is missing before =>");
    parser->state = PARSER_AFTER_ARROW;
    return 0;
}

static int take_token(struct parser *parser, const struct token *token, struct input_position position,
                      struct error *err)
{
    if (token->kind == TOKEN_SEMICOLON)
        return may_end_statement(parser) ? end_statement(parser, err) : refuse_token(token, err);
    if (token->kind != TOKEN_COMMA && ++parser->values > SYNTAX_VALUES_MAX)
        return error_set(err, -EFBIG, "the command has more parts than the limit of %d", SYNTAX_VALUES_MAX);
    if (parser->state == PARSER_AT_COMMAND)
        return start_statement(parser, token, position, err);
    if (parser->state == PARSER_AFTER_CALL)
        return error_set(err, -EINVAL, "nothing can follow the closing parenthesis: " RUBY_HINT);

    switch (token->kind) {
    case TOKEN_OPEN:
        return open_bracket(parser, token, position, err);
    case TOKEN_CLOSE:
        return close_bracket(parser, token, err);
    case TOKEN_ARROW:
        return take_arrow(parser, err);
    case TOKEN_COMMA:
        if (parser->state != PARSER_AFTER_VALUE)
            return error_set(err, -EINVAL, "a value is missing before this comma");
        parser->state = PARSER_AFTER_COMMA;
        return 0;
    default:
        return add_value(parser, token->kind == TOKEN_WORD ? VALUE_WORD : VALUE_STRING, token, position, err);
    }
}

static int parse_line(struct parser *parser, const struct line *line, struct error *err)
{
    struct lexer lexer = {.line = line->text, .arena = &parser->arena};
    lexer_skip_prompt(&lexer);
    for (;;) {
        struct token token;
        int rc = lexer_next(&lexer, parser->state == PARSER_AT_COMMAND, &token, err);
        const struct input_position position = {line, token.offset};
        parser->fault = position;
        if (rc < 0)
            return rc;
        if (token.kind == TOKEN_END) {
            parser->open = !may_end_statement(parser);
            return parser->open ? 0 : end_statement(parser, err);
        }
        parser->previous = position;
        if (token.kind == TOKEN_CONTINUED) {
            parser->open = true;
            return 0;
        }
        rc = take_token(parser, &token, position, err);
        if (rc < 0)
            return rc;
    }
}

static int keep_and_parse(struct parser *parser, struct slice text, struct error *err)
{
    parser->fault.line = NULL;
    parser->lines++;
    parser->bytes += text.len + sizeof(struct line);
    if (parser->bytes > COMMAND_BYTES_MAX)
        return command_too_long(err);
    struct line *line = arena_alloc(&parser->arena, sizeof *line + text.len);
    if (!line)
        return error_no_memory(err);
    *line = (struct line){slice_at(line + 1, text.len), parser->lines};
    slice_write((uint8_t *)(line + 1), text);
    return parse_line(parser, line, err);
}

int command_too_long(struct error *err)
{
    return error_set(err, -EFBIG, "the command is longer than the limit of %zu MiB", COMMAND_BYTES_MAX / MIB);
}

int parser_add_line(struct parser *parser, struct slice text, const struct statement **out, struct error *err)
{
    const int rc = keep_and_parse(parser, text, err);
    *out = rc == 0 && !parser->open ? parser->first : NULL;
    if (rc < 0 || !parser->open)
        parser_abandon(parser);
    return rc;
}

int parser_finish(struct parser *parser, struct error *err)
{
    if (!parser->open)
        return 0;
    const struct nesting nesting = *innermost(parser);
    parser_abandon(parser);
    parser->fault = nesting.closer ? nesting.container->position : parser->previous;
    if (nesting.closer)
        return error_set(err, -EINVAL, "the input ends before the '%c' that closes this", nesting.closer);
    return error_set(err, -EINVAL, "the input ends where this command should go on");
}

void parser_abandon(struct parser *parser)
{
    parser->open = false;
    parser->state = PARSER_AT_COMMAND;
    parser->bytes = parser->values = parser->depth = 0;
    parser->first = parser->last = NULL;
    parser->nesting[0].closer = 0;
}

void parser_release(struct parser *parser)
{
    if (!parser->open)
        arena_reset(&parser->arena);
}

void parser_free(struct parser *parser)
{
    arena_free(&parser->arena);
}

const struct value *value_lookup(const struct value *hash, const char *name)
{
    for (const struct value *key = hash->items; key; key = key->next)
        if (keyword_is(key->text, name))
            return key->paired;
    return NULL;
}
