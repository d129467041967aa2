/* Cuts one line of a command into tokens, for the parser. */
#pragma once

#include "engine/command/syntax/syntax.h"

enum token_kind {
    TOKEN_END,       /* The end of the line, or the start of a comment. */
    TOKEN_CONTINUED, /* A backslash that ends the line. */
    TOKEN_WORD,
    TOKEN_STRING,
    TOKEN_ARROW,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
    TOKEN_OPEN,
    TOKEN_CLOSE,
};

struct token {
    enum token_kind kind;
    struct slice text; /* The decoded bytes of a string, or any other token as it was typed. */
    size_t offset;     /* The token's offset in the line or, after a failure, the offset of the error. */
};

struct lexer {
    struct slice line;
    size_t at;
    struct arena *arena; /* Holds the decoded bytes of strings that have escapes. */
};

/* Skips what a pasted line may begin with: a byte order mark, and the prompt of HBase's shell or ours. */
void lexer_skip_prompt(struct lexer *lexer);

/* Reads the next token. Set `name_due` where a command's name is expected. A name also ends at a quote or a
 * comment, as in scan'users'. */
MUST_CHECK int lexer_next(struct lexer *lexer, bool name_due, struct token *token, struct error *err);

#define RUBY_HINT                                                                                            \
    "commands take only literal values, not the rest of Ruby; use your shell's loops and variables"
