/* The grammar of commands: the literals of Ruby that HBase's shell is used with, where commas and the quotes
 * around plain words may be left out. The parser takes a line at a time and never reads one twice. */
#pragma once

#include "engine/model/row.h"

/* Enough for the largest value with each byte spelt as \xHH. A longer command is EFBIG. */
#define COMMAND_BYTES_MAX (4 * VALUE_MAX + MIB)

#define SYNTAX_DEPTH_MAX 64
#define SYNTAX_VALUES_MAX 1000000 /* in one command */

struct line {
    struct slice text;
    uint64_t number; /* from 1 */
};

/* Where something stands in the input; nowhere if `line` is NULL. */
struct spot {
    const struct line *line;
    size_t offset;
};

enum value_kind {
    VALUE_WORD, /* without quotes: also numbers, true, false and nil, all as typed */
    VALUE_STRING,
    VALUE_LIST,
    VALUE_HASH, /* its items are the keys */
};

struct value {
    enum value_kind kind;
    bool after_comma;
    struct slice text;    /* of a word or string */
    struct value *items;  /* the first, of a list or hash */
    struct value *next;   /* in the same list, hash or command */
    struct value *paired; /* for a key, its value */
    struct spot spot;
};

struct statement {
    struct value name; /* its items are the arguments; a run of pairs among them has become one hash */
    struct statement *next;
};

/* An open bracket, or the arguments of the command. */
struct nesting {
    struct value *container;
    struct value *last;
    uint8_t closer; /* 0 for arguments without parentheses */
};

enum parser_state {
    PARSER_AT_COMMAND,
    PARSER_AT_START, /* of the arguments or a bracket */
    PARSER_AFTER_VALUE,
    PARSER_AFTER_COMMA,
    PARSER_AFTER_ARROW,
    PARSER_AFTER_CALL,
};

/* Zero is a parser at the start of its input. */
struct parser {
    struct arena arena;
    uint64_t lines;
    struct spot fault; /* of the last refusal */

    /* The command being read, with those before it on its line. */
    bool open;
    enum parser_state state;
    struct spot previous;
    size_t bytes;
    size_t values;
    struct statement *first;
    struct statement *last;
    size_t depth;
    struct nesting nesting[SYNTAX_DEPTH_MAX + 1];
};

/* Takes a line without its newline. `*out` gets the commands that it completes, or NULL; they last until
 * parser_release. After a refusal, which is EINVAL or EFBIG, the next line starts afresh. */
MUST_CHECK int parser_add_line(struct parser *parser, struct slice text, const struct statement **out,
                               struct error *err);

/* The input has ended: refuses a command that is still open. */
MUST_CHECK int parser_finish(struct parser *parser, struct error *err);

/* Drops a command that is still open. */
void parser_abandon(struct parser *parser);

/* Frees the commands given out so far, unless one is still open. */
void parser_release(struct parser *parser);

void parser_free(struct parser *parser);

/* Describes the refusal of more than COMMAND_BYTES_MAX. */
int command_too_long(struct error *err);

static inline bool value_is_text(const struct value *value)
{
    return value->kind == VALUE_WORD || value->kind == VALUE_STRING;
}

static inline bool value_is_nil(const struct value *value)
{
    return value->kind == VALUE_WORD && slice_is(value->text, "nil");
}

/* Where a failure lies: at a spot in the input, or else with the whole command on some line. */
struct origin {
    struct spot spot;
    uint64_t line;
};

/* Ends the error's message with its place, and adds its "ERROR:" line to `out`. For a spot, two more lines
 * show the input around it and a mark under it. */
void origin_explain(struct origin origin, struct error *err, struct buffer *out);
