#include "engine/command/syntax/lexer.h"

#include "engine/base/escape.h"

enum byte_class {
    BYTE_PLAIN,
    BYTE_SPACE,
    BYTE_PUNCTUATION,
    BYTE_QUOTE,
    BYTE_EQUALS,
    BYTE_LEAD, /* The byte may begin a character that resembles ASCII (see struct lookalike). */
    BYTE_NUL,
};

static const uint8_t byte_classes[256] = {
    /* clang-format off */
    [' '] = BYTE_SPACE, ['\t'] = BYTE_SPACE, ['\r'] = BYTE_SPACE, ['\f'] = BYTE_SPACE, ['\v'] = BYTE_SPACE,
    [','] = BYTE_PUNCTUATION, [';'] = BYTE_PUNCTUATION, ['('] = BYTE_PUNCTUATION, [')'] = BYTE_PUNCTUATION,
    ['['] = BYTE_PUNCTUATION, [']'] = BYTE_PUNCTUATION, ['{'] = BYTE_PUNCTUATION, ['}'] = BYTE_PUNCTUATION,
    ['\''] = BYTE_QUOTE, ['"'] = BYTE_QUOTE, ['='] = BYTE_EQUALS, [0] = BYTE_NUL,
    [0xC2] = BYTE_LEAD, [0xE2] = BYTE_LEAD, [0xE3] = BYTE_LEAD, [0xEF] = BYTE_LEAD,
    /* clang-format on */
};

/* A lookalike is a character that word processors, web pages or Chinese keyboards put in place of an ASCII
 * one. */
struct lookalike {
    const char *text;
    char ascii;
};

static const struct lookalike lookalikes[] = {
    /* clang-format off */
    {"\u00A0", ' '}, {"\u3000", ' '}, {"\uFF0C", ','}, {"\uFF1B", ';'},
    {"\u2018", '\''}, {"\u2019", '\''}, {"\uFF07", '\''}, {"\u201C", '"'}, {"\u201D", '"'}, {"\uFF02", '"'},
    {"\uFF08", '('}, {"\uFF09", ')'}, {"\uFF3B", '['}, {"\uFF3D", ']'}, {"\uFF5B", '{'}, {"\uFF5D", '}'},
    /* clang-format on */
};

/* Returns true if `text` occurs at this offset. This runs several times for each token, so it first compares
 * one byte, which nearly always settles the answer. */
static inline bool starts_at(struct slice line, size_t at, const char *text)
{
    return at < line.len && line.data[at] == (uint8_t)text[0] &&
           slice_starts_with(slice_tail(line, at), slice_of(text));
}

static const struct lookalike *lookalike_at(struct slice line, size_t at)
{
    for (size_t i = 0; byte_classes[line.data[at]] == BYTE_LEAD && i < COUNT_OF(lookalikes); i++)
        if (starts_at(line, at, lookalikes[i].text))
            return &lookalikes[i];
    return NULL;
}

static inline size_t space_len(struct slice line, size_t at)
{
    if (byte_classes[line.data[at]] == BYTE_SPACE)
        return 1;
    const struct lookalike *lookalike = lookalike_at(line, at);
    return lookalike && lookalike->ascii == ' ' ? strlen(lookalike->text) : 0;
}

static inline size_t skip_spaces(struct slice line, size_t at)
{
    for (size_t len; at < line.len && (len = space_len(line, at)) > 0;)
        at += len;
    return at;
}

static inline bool comment_at(struct slice line, size_t at)
{
    return line.data[at] == '#' ||
           (starts_at(line, at, "//") && (at + 2 == line.len || space_len(line, at + 2)));
}

static bool continuation_at(struct slice line, size_t at)
{
    return line.data[at] == '\\' && skip_spaces(line, at + 1) == line.len;
}

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte != 0 && strchr(set, byte);
}

void lexer_skip_prompt(struct lexer *lexer)
{
    static const char byte_order_mark[] = "\uFEFF";
    const struct slice line = lexer->line;
    lexer->at = skip_spaces(line, starts_at(line, 0, byte_order_mark) ? strlen(byte_order_mark) : 0);

    size_t at = lexer->at;
    if (starts_at(line, at, "hbase"))
        at += strlen("hbase");
    else if (starts_at(line, at, "cellfs"))
        at += strlen("cellfs");
    else
        return;
    if (starts_at(line, at, "(main)"))
        at += strlen("(main)");
    while (at < line.len && is_one_of(line.data[at], ":0123456789"))
        at++;
    if (at < line.len && is_one_of(line.data[at], ">*"))
        lexer->at = at + 1;
}

static int refuse_lookalike(const struct lookalike *lookalike, struct error *err)
{
    return error_set(err, -EINVAL,
                     "%s is not the ASCII %c: type %c instead, or put text that holds it in quotes",
                     lookalike->text, lookalike->ascii, lookalike->ascii);
}

/* ---- Strings ---- */

/* Reads at most `max_digits` digits, and returns how many there were. */
static size_t read_digits(struct slice text, size_t *at, unsigned base, size_t max_digits, uint32_t *number)
{
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    for (*number = 0; count < max_digits && *at < text.len; count++, ++*at) {
        const uint8_t byte = text.data[*at];
        const char *digit = memchr(digits, byte >= 'A' ? byte | 0x20 : byte, base);
        if (!digit)
            break;
        *number = *number * base + (uint32_t)(digit - digits);
    }
    return count;
}

static size_t decode_unicode(struct slice text, size_t *at, uint8_t *to)
{
    uint32_t code;
    if (!starts_at(text, *at, "{"))
        return read_digits(text, at, 16, 4, &code) == 4 ? utf8_write(to, code) : 0;
    ++*at;
    if (read_digits(text, at, 16, 6, &code) == 0 || !starts_at(text, *at, "}"))
        return 0;
    ++*at;
    return utf8_write(to, code);
}

/* Decodes what follows a backslash in double quotes. Returns the bytes written, or 0 if it is malformed. */
static size_t decode_escape(struct slice text, size_t *at, uint8_t *to)
{
    static const char letters[] = "abefnrstv";
    static const uint8_t controls[] = "\a\b\x1B\f\n\r \t\v";
    uint32_t number;
    if (read_digits(text, at, 8, 3, &number) > 0) {
        *to = (uint8_t)number;
        return 1;
    }
    const uint8_t letter = text.data[(*at)++];
    if (is_one_of(letter, "cCM")) /* These letters begin Ruby's escapes for control and meta keys. */
        return 0;
    if (letter == 'u')
        return decode_unicode(text, at, to);
    if (letter == 'x') {
        const size_t digits = read_digits(text, at, 16, 2, &number);
        *to = (uint8_t)number;
        return digits > 0;
    }
    *to = is_one_of(letter, letters) ? controls[strchr(letters, letter) - letters] : letter;
    return 1;
}

/* Replaces the token's text by the bytes that its escapes stand for. The result is never longer than the
 * text. */
static int decode_string(struct lexer *lexer, uint8_t quote, struct token *token, struct error *err)
{
    const struct slice text = token->text;
    uint8_t *bytes = arena_alloc(lexer->arena, text.len);
    if (!bytes)
        return error_no_memory(err);
    size_t len = 0;
    for (size_t at = 0; at < text.len;) {
        const size_t start = at++;
        if (text.data[start] != '\\') {
            bytes[len++] = text.data[start];
        } else if (quote == '\'') {
            bytes[len++] = is_one_of(text.data[at], "\\'") ? text.data[at++] : '\\';
        } else {
            const size_t written = decode_escape(text, &at, bytes + len);
            if (written == 0) {
                token->offset += 1 + start;
                return error_set(err, -EINVAL,
                                 "a malformed escape: write \\xHH, \\uHHHH, or \\\\ for a backslash");
            }
            len += written;
        }
    }
    token->text = slice_at(bytes, len);
    return 0;
}

/* Refuses a string that does not end properly. The usual cause is a curly quote in place of the closing
 * one. */
static int refuse_unpaired(struct slice line, size_t end, struct token *token, struct error *err)
{
    const uint8_t quote = line.data[token->offset];
    for (size_t at = token->offset; at < end; at++) {
        const struct lookalike *lookalike = lookalike_at(line, at);
        if (lookalike && (uint8_t)lookalike->ascii == quote) {
            token->offset = at;
            return refuse_lookalike(lookalike, err);
        }
    }
    if (end == line.len)
        return error_set(err, -EINVAL, "this quote is not closed on its line; for a newline write \"\\n\"");
    token->offset = end;
    if (line.data[end] == '.')
        return error_set(err, -EINVAL, "this calls a method: " RUBY_HINT);
    return error_set(err, -EINVAL,
                     "a comma is missing after the string, or a quote inside it needs a backslash");
}

static bool may_follow_string(struct slice line, size_t at)
{
    const uint8_t class = byte_classes[line.data[at]];
    return class == BYTE_PUNCTUATION || class == BYTE_SPACE || starts_at(line, at, "=>") ||
           comment_at(line, at) || continuation_at(line, at) || lookalike_at(line, at);
}

static int read_string(struct lexer *lexer, struct token *token, struct error *err)
{
    const struct slice line = lexer->line;
    const uint8_t quote = line.data[lexer->at];
    const size_t start = lexer->at + 1;
    bool escapes = false;
    size_t at = start;
    for (; at < line.len && line.data[at] != quote; at++) {
        if (line.data[at] == '\\') {
            escapes = true;
            at++;
        } else if (line.data[at] == '#' && quote == '"' && starts_at(line, at, "#{")) {
            token->offset = at;
            return error_set(err, -EINVAL, "#{ is not filled in, and as text it is \\#{: " RUBY_HINT);
        }
    }
    if (at >= line.len)
        return refuse_unpaired(line, line.len, token, err);
    lexer->at = at + 1;
    if (lexer->at < line.len && !may_follow_string(line, lexer->at))
        return refuse_unpaired(line, lexer->at, token, err);
    token->kind = TOKEN_STRING;
    token->text = slice_at(line.data + start, at - start);
    return escapes ? decode_string(lexer, quote, token, err) : 0;
}

/* ---- Words ---- */

static bool ends_word(struct slice line, size_t at)
{
    switch (byte_classes[line.data[at]]) {
    case BYTE_PLAIN:
        return false;
    case BYTE_EQUALS:
        return starts_at(line, at, "=>");
    case BYTE_LEAD:
        return lookalike_at(line, at);
    default:
        return true;
    }
}

static int check_word_end(struct slice line, size_t at, bool is_name, struct error *err)
{
    const struct lookalike *lookalike = lookalike_at(line, at);
    if (lookalike && lookalike->ascii != ' ')
        return refuse_lookalike(lookalike, err);
    if (line.data[at] == '\0')
        return error_set(err, -EINVAL,
                         "a NUL byte: commands are text in UTF-8, where it is written \"\\x00\"");
    if (!is_name && line.data[at] == '(')
        return error_set(err, -EINVAL, "this calls a method, or lacks its quotes: " RUBY_HINT);
    if (!is_name && is_one_of(line.data[at], "'\"["))
        return error_set(err, -EINVAL, "%c inside a word: put the whole argument in quotes", line.data[at]);
    return 0;
}

static int read_word(struct lexer *lexer, bool is_name, struct token *token, struct error *err)
{
    const struct slice line = lexer->line;
    size_t at = lexer->at;
    while (at < line.len && !ends_word(line, at) && !(is_name && line.data[at] == '#'))
        at++;
    if (at > lexer->at + 1 && continuation_at(line, at - 1))
        at--;
    const int rc = at < line.len && line.data[at] != ' ' ? check_word_end(line, at, is_name, err) : 0;
    if (rc < 0) {
        token->offset = at;
        return rc;
    }
    token->kind = TOKEN_WORD;
    token->text = slice_at(line.data + lexer->at, at - lexer->at);
    lexer->at = at;
    return 0;
}

static enum token_kind punctuation_kind(uint8_t byte)
{
    if (byte == ',')
        return TOKEN_COMMA;
    if (byte == ';')
        return TOKEN_SEMICOLON;
    return is_one_of(byte, "([{") ? TOKEN_OPEN : TOKEN_CLOSE;
}

/* Refuses text after a CR in a comment. If lines end in CR alone, one comment would hide the whole script. */
static int check_comment(struct slice comment, struct error *err)
{
    struct slice before;
    struct slice after;
    if (slice_cut(comment, '\r', &before, &after) && skip_spaces(after, 0) < after.len)
        return error_set(err, -EINVAL, "a comment goes on past a CR: lines must end in LF or CRLF");
    return 0;
}

int lexer_next(struct lexer *lexer, bool name_due, struct token *token, struct error *err)
{
    const struct slice line = lexer->line;
    const size_t at = skip_spaces(line, lexer->at);
    lexer->at = at;
    *token = (struct token){.kind = TOKEN_END, .offset = at};
    if (at == line.len || comment_at(line, at))
        return check_comment(slice_tail(line, at), err);

    const uint8_t class = byte_classes[line.data[at]];
    if (class == BYTE_QUOTE)
        return read_string(lexer, token, err);
    if (class == BYTE_PUNCTUATION)
        token->kind = punctuation_kind(line.data[at]);
    else if (starts_at(line, at, "=>"))
        token->kind = TOKEN_ARROW;
    else if (continuation_at(line, at))
        token->kind = TOKEN_CONTINUED;
    else
        return read_word(lexer, name_due, token, err);
    token->text = slice_at(line.data + at, token->kind == TOKEN_ARROW ? 2 : 1);
    lexer->at += token->text.len;
    return 0;
}
