/* Cuts one line of a command into tokens, for the parser. */
#pragma once

#include "engine/command/syntax/syntax.h"

enum token_kind {
    TOKEN_END,       /* of the line, or the start of a comment */
    TOKEN_CONTINUED, /* a backslash that ends the line */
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
    struct slice text; /* a string's bytes, or else the token as typed */
    size_t offset;     /* in the line; after a refusal, where the fault is */
};

struct lexer {
    struct slice line;
    size_t at;
    struct arena *arena; /* for strings with escapes */
};

/* Passes over what a pasted line may begin with: a byte order mark, and a shell's prompt. */
void lexer_skip_prompt(struct lexer *lexer);

/* Where a command's name is due, a word ends at a quote or a comment, as in scan'users'. */
MUST_CHECK int lexer_next(struct lexer *lexer, bool name_due, struct token *token, struct error *err);

#define RUBY_HINT                                                                                            \
    "commands take only literal values, not the rest of Ruby; use your shell's loops and variables"
