/* Parses commands. Their arguments are Ruby's literals, as in HBase's shell, but commas and the quotes around
 * plain words may be left out. The parser takes one line at a time, and never reads a line twice. */
#pragma once

#include "engine/model/row.h"

/* This is enough for the largest value with each byte spelt as \xHH. A longer command is EFBIG. */
#define COMMAND_BYTES_MAX (4 * VALUE_MAX + MIB)

#define SYNTAX_DEPTH_MAX 64
#define SYNTAX_VALUES_MAX 1000000 /* This limit applies to each command. */

struct line {
    struct slice text;
    uint64_t number; /* The first line is 1. */
};

/* A position in the input. If `line` is NULL, there is no position. */
struct input_position {
    const struct line *line;
    size_t offset;
};

enum value_kind {
    VALUE_WORD, /* Text without quotes, as it was typed. That includes numbers, true, false and nil. */
    VALUE_STRING,
    VALUE_LIST,
    VALUE_HASH, /* The items of a hash are its keys. */
};

struct value {
    enum value_kind kind;
    bool after_comma;
    struct slice text;    /* The text of a word or string. */
    struct value *items;  /* The first item of a list or hash. */
    struct value *next;   /* The next item of the same list, hash or command. */
    struct value *paired; /* The value that belongs to a key. */
    struct input_position position;
};

struct statement {
    /* The command's name. Its `items` are the arguments, with consecutive pairs merged into one hash. */
    struct value name;
    struct statement *next;
};

/* One level of nesting: an open bracket, or the command's list of arguments. */
struct nesting {
    struct value *container;
    struct value *last;
    uint8_t closer; /* The closing bracket, or 0 for arguments without parentheses. */
};

enum parser_state {
    PARSER_AT_COMMAND,
    PARSER_AT_START, /* At the start of the arguments, or just after an opening bracket. */
    PARSER_AFTER_VALUE,
    PARSER_AFTER_COMMA,
    PARSER_AFTER_ARROW,
    PARSER_AFTER_CALL,
};

/* A zeroed struct is a parser at the start of its input. */
struct parser {
    struct arena arena;
    uint64_t lines;
    struct input_position fault; /* The position of the last syntax error. */

    /* The fields below hold the command that is being read, and those before it on its line. */
    bool open;
    enum parser_state state;
    struct input_position previous;
    size_t bytes;
    size_t values;
    struct statement *first;
    struct statement *last;
    size_t depth;
    struct nesting nesting[SYNTAX_DEPTH_MAX + 1];
};

/* Parses a line without its newline. `*out` gets the commands that the line completes, or NULL. They are
 * valid until parser_release. After a failure (EINVAL or EFBIG), the next line starts a new command. */
MUST_CHECK int parser_add_line(struct parser *parser, struct slice text, const struct statement **out,
                               struct error *err);

/* Ends the input. It fails if a command is incomplete. */
MUST_CHECK int parser_finish(struct parser *parser, struct error *err);

/* Drops a command that is still incomplete. */
void parser_abandon(struct parser *parser);

/* Frees the commands returned so far. It does nothing while a command is incomplete. */
void parser_release(struct parser *parser);

void parser_free(struct parser *parser);

/* Refuses a command of more than COMMAND_BYTES_MAX bytes with EFBIG. */
int command_too_long(struct error *err);

/* Returns the hash's value for a name in any letter case, or NULL. */
const struct value *value_lookup(const struct value *hash, const char *name);

static inline bool value_is_text(const struct value *value)
{
    return value->kind == VALUE_WORD || value->kind == VALUE_STRING;
}

static inline bool value_is_nil(const struct value *value)
{
    return value->kind == VALUE_WORD && slice_is(value->text, "nil");
}

/* Says where an error lies: at a position in the input or, if there is none, in the command on `line`. */
struct error_position {
    struct input_position position;
    uint64_t line;
};

/* Appends the position to the error's message, and adds an "ERROR:" line to `out`. For an exact position, two
 * more lines show the input around it with a caret underneath. */
void error_position_explain(struct error_position where, struct error *err, struct buffer *out);
