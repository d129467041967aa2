#include "engine/formats/json.h"

#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/base/text/base64.h"
#include "engine/base/text/decimal.h"
#include "engine/formats/json_syntax.h"

#define DEPTH_MAX 64
#define WORD_MAX 1024 /* The longest number, true, false or null that is accepted, in bytes. */
#define BASE64_VALUE_MAX (VALUE_MAX / 3 * 4 + KIB)

/* Each function that takes a struct parse returns 1 if it consumed some input, and 0 if it needs more. */

struct parse {
    struct json_reader *reader;
    struct record *record;
    struct slice input;
    struct error *err;
};

static int refuse(const struct parse *parse, const char *cause)
{
    const uint64_t column = parse->reader->column + 1;
    if (parse->record->next_line == parse->record->line)
        return error_set(parse->err, -EINVAL, "%s at column %" PRIu64, cause, column);
    return error_set(parse->err, -EINVAL, "%s at line %" PRIu64 ", column %" PRIu64, cause,
                     parse->record->next_line, column);
}

static int refuse_unexpected(const struct parse *parse)
{
    static const char *const causes[] = {
        [JSON_RECORD] = "expected a JSON object",
        [JSON_NAME_OR_CLOSE] = "expected a name in double quotes",
        [JSON_NAME] = "expected a name in double quotes",
        [JSON_COLON] = "expected a colon",
        [JSON_VALUE_OR_CLOSE] = "expected a value",
        [JSON_VALUE] = "expected a value",
        [JSON_COMMA_OR_CLOSE] = "expected a comma or a closing bracket",
    };
    const struct json_reader *reader = parse->reader;
    const bool between_records = reader->expected == JSON_RECORD;
    const bool after_comma = reader->expected == JSON_NAME ||
                             (reader->expected == JSON_VALUE && (reader->arrays & 1)) ||
                             (between_records && reader->list == JSON_AFTER_COMMA);
    if (after_comma && (parse->input.data[0] == '}' || parse->input.data[0] == ']'))
        return refuse(parse, "JSON allows no comma before the closing bracket");
    if (between_records && reader->list == JSON_AFTER_OBJECT)
        return refuse(parse, causes[JSON_COMMA_OR_CLOSE]);
    return refuse(parse, causes[reader->expected]);
}

static int skip(struct parse *parse, size_t len)
{
    parse->input = slice_tail(parse->input, len);
    parse->reader->column += len;
    return 1;
}

static int keep(struct parse *parse, size_t len)
{
    buffer_add(&parse->record->text, slice_head(parse->input, len));
    return skip(parse, len);
}

/* Consumes punctuation, and keeps it in the field only inside a nested object or array. */
static int pass(struct parse *parse, size_t len)
{
    return parse->reader->depth > 1 ? keep(parse, len) : skip(parse, len);
}

static bool expects_value(const struct json_reader *reader)
{
    return reader->expected == JSON_VALUE || reader->expected == JSON_VALUE_OR_CLOSE;
}

static bool expects_name(const struct json_reader *reader)
{
    return reader->expected == JSON_NAME || reader->expected == JSON_NAME_OR_CLOSE;
}

static void end_item(struct parse *parse, bool stated)
{
    if (parse->reader->depth == 1)
        record_end_field(parse->record, parse->record->text.len, stated);
    parse->reader->expected = expects_name(parse->reader) ? JSON_COLON : JSON_COMMA_OR_CLOSE;
}

/* Returns the number in a \uXXXX at the front of `text`, or -1 if there is none. */
static int32_t code_unit(struct slice text)
{
    if (text.len < 6 || !slice_starts_with(text, slice_of("\\u")))
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        const int letter = text.data[i] | 0x20;
        if (text.data[i] >= '0' && text.data[i] <= '9')
            unit = unit * 16 + (text.data[i] - '0');
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + (letter - 'a' + 10);
        else
            return -1;
    }
    return unit;
}

/* Returns true if the rest of the escape may not have arrived yet. No escape reaches past the end of its
 * string or line. */
static bool may_be_cut(struct slice escape)
{
    return escape.len < sizeof "\\uD83D\\uDE00" - 1 && !memchr(escape.data, '\n', escape.len) &&
           (escape.len <= 2 || !memchr(escape.data + 2, '"', escape.len - 2));
}

static int read_escape(struct parse *parse)
{
    const struct slice input = parse->input;
    if (may_be_cut(input))
        return 0;
    const char *known = memchr(escape_letters, input.data[1], sizeof escape_letters - 1);
    int32_t code = known ? escaped_bytes[known - escape_letters] : code_unit(input);
    size_t len = known ? 2 : 6;
    if (code < 0)
        return refuse(parse, "a backslash starts no escape of JSON's");
    if (code >= 0xD800 && code < 0xE000) {
        const int32_t low = code_unit(slice_tail(input, len));
        if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000)
            return refuse(parse, "half of a surrogate pair stands alone");
        code = 0x10000 + (code - 0xD800) * 0x400 + (low - 0xDC00);
        len += 6;
    }
    /* A nested value is stored as JSON text, so keep the escapes that JSON requires. Decode all other
     * escapes, because a base64 string may contain \/. */
    if (parse->reader->depth > 1 && code < 0x80 && needs_escape((uint8_t)code))
        return keep(parse, len);
    uint8_t character[4];
    buffer_add(&parse->record->text, slice_at(character, utf8_write(character, (uint32_t)code)));
    return skip(parse, len);
}

static int read_string(struct parse *parse)
{
    size_t len = 0;
    while (len < parse->input.len && !needs_escape(parse->input.data[len]))
        len++;
    keep(parse, len);
    if (parse->input.len == 0)
        return 0;
    const uint8_t byte = parse->input.data[0];
    if (byte == '\\')
        return read_escape(parse);
    if (byte != '"')
        return refuse(parse, is_line_end(byte) ? "a string is left open" : "a control byte is not escaped");
    pass(parse, 1);
    parse->reader->in_string = false;
    end_item(parse, true);
    return 1;
}

static int read_word(struct parse *parse)
{
    struct slice word = slice_head(parse->input, 0);
    while (word.len < parse->input.len && !strchr(",]} \t\r\n", word.data[word.len]))
        word.len++;
    if (word.len > WORD_MAX)
        return refuse_unexpected(parse);
    if (word.len == parse->input.len)
        return 0;
    if (slice_is(word, "NaN") || slice_is(word, "Infinity") || slice_is(word, "-Infinity"))
        return refuse(parse, "JSON has no NaN or Infinity; write null or a string in place of the one");
    const bool null = slice_is(word, "null");
    if (!null && !slice_is(word, "true") && !slice_is(word, "false") &&
        !decimal_parse(word, &(struct decimal){0}))
        return refuse_unexpected(parse);
    if (null)
        pass(parse, word.len);
    else
        keep(parse, word.len);
    end_item(parse, !null);
    return 1;
}

static int open_bracket(struct parse *parse, bool array)
{
    struct json_reader *reader = parse->reader;
    if (!expects_value(reader) && reader->expected != JSON_RECORD)
        return refuse_unexpected(parse);
    if (reader->depth == DEPTH_MAX)
        return refuse(parse, "brackets nest more than 64 deep");
    reader->depth++;
    reader->arrays = reader->arrays << 1 | array;
    reader->expected = array ? JSON_VALUE_OR_CLOSE : JSON_NAME_OR_CLOSE;
    return pass(parse, 1);
}

/* If the open field is an object whose only member is "base64", this decodes it in place and returns 1. */
static int resolve_base64(struct parse *parse)
{
    struct record *record = parse->record;
    const struct slice object = record_open_field(record);
    struct slice digits;
    struct slice rest;
    if (!slice_starts_with(object, slice_of(BASE64_OPENING)))
        return 0;
    slice_cut(slice_tail(object, strlen(BASE64_OPENING)), '"', &digits, &rest);
    if (!slice_is(rest, "}"))
        return 0;
    size_t len;
    if (!base64_decode(digits, record->text.data + record->open_field, &len))
        return refuse(parse, "a value that is not base64 ends");
    record->text.len = record->open_field + len;
    return 1;
}

static int close_bracket(struct parse *parse, bool array)
{
    struct json_reader *reader = parse->reader;
    const bool may_close = reader->expected == JSON_COMMA_OR_CLOSE ||
                           reader->expected == JSON_NAME_OR_CLOSE || reader->expected == JSON_VALUE_OR_CLOSE;
    if (!may_close || (reader->arrays & 1) != array)
        return refuse_unexpected(parse);
    pass(parse, 1);
    reader->arrays >>= 1;
    reader->expected = --reader->depth == 0 ? JSON_RECORD : JSON_VALUE;
    const int resolved = reader->depth == 1 ? resolve_base64(parse) : 0;
    if (resolved < 0)
        return resolved;
    if (reader->depth > 0)
        end_item(parse, true);
    struct buffer *fields = &parse->record->fields;
    if (reader->depth == 1 && !resolved && !fields->failed)
        BUFFER_ITEMS(fields, struct field)[BUFFER_COUNT(fields, struct field) - 1].nested = true;
    return 1;
}

static int read_punctuation(struct parse *parse, enum json_expectation expected, enum json_expectation next)
{
    if (parse->reader->expected != expected)
        return refuse_unexpected(parse);
    parse->reader->expected = next;
    return pass(parse, 1);
}

static int read_line_end(struct parse *parse)
{
    const size_t len = line_end_len(parse->input);
    if (len == 0)
        return 0;
    skip(parse, len);
    parse->reader->column = 0;
    parse->record->next_line++;
    if (parse->reader->depth == 0)
        parse->record->line = parse->record->next_line;
    return 1;
}

/* Reads the start of a record, or the punctuation of an array that holds the records. */
static int read_between_records(struct parse *parse, uint8_t byte)
{
    struct json_reader *reader = parse->reader;
    const enum json_list_state list = reader->list;
    if (byte == '{' && list != JSON_AFTER_OBJECT) {
        reader->list = list == JSON_OUTSIDE_LIST ? JSON_OUTSIDE_LIST : JSON_AFTER_OBJECT;
        return open_bracket(parse, false);
    }
    if (byte == '[' && list == JSON_OUTSIDE_LIST)
        reader->list = JSON_LIST_OPENED;
    else if (byte == ',' && list == JSON_AFTER_OBJECT)
        reader->list = JSON_AFTER_COMMA;
    else if (byte == ']' && (list == JSON_LIST_OPENED || list == JSON_AFTER_OBJECT))
        reader->list = JSON_OUTSIDE_LIST;
    else
        return refuse_unexpected(parse);
    reader->had_array = true;
    return skip(parse, 1);
}

static int read_token(struct parse *parse)
{
    struct json_reader *reader = parse->reader;
    const uint8_t byte = parse->input.data[0];
    if (reader->depth == 0 && byte > ' ')
        return read_between_records(parse, byte);
    switch (byte) {
    case ' ':
    case '\t':
        return skip(parse, 1);
    case '\r':
    case '\n':
        return read_line_end(parse);
    case '{':
    case '[':
        return open_bracket(parse, byte == '[');
    case '}':
    case ']':
        return close_bracket(parse, byte == ']');
    case ':':
        return read_punctuation(parse, JSON_COLON, JSON_VALUE);
    case ',':
        return read_punctuation(parse, JSON_COMMA_OR_CLOSE, reader->arrays & 1 ? JSON_VALUE : JSON_NAME);
    case '"':
        reader->in_string = expects_name(reader) || expects_value(reader);
        return reader->in_string ? pass(parse, 1) : refuse_unexpected(parse);
    default:
        return expects_value(reader) ? read_word(parse) : refuse_unexpected(parse);
    }
}

int json_read(struct json_reader *reader, struct record *record, struct slice *input, struct error *err)
{
    struct parse parse = {reader, record, *input, err};
    bool whole = false;
    int rc = 1;
    while (rc > 0 && !whole && parse.input.len > 0) {
        const unsigned depth = reader->depth;
        rc = reader->in_string ? read_string(&parse) : read_token(&parse);
        whole = depth > 0 && reader->depth == 0;
    }
    *input = parse.input;
    if (rc >= 0)
        rc = record_check(record, reader->depth > 1 ? BASE64_VALUE_MAX : VALUE_MAX, err);
    if (rc == -EFBIG && reader->depth > 1 && slice_starts_with(record_open_field(record), slice_of("[{")))
        return error_set(
            err, rc,
            "a member is an array of objects, longer than %zu MiB; to load those, import what jq "
            "'.NAME' prints",
            VALUE_MAX / MIB);
    return rc < 0 ? rc : whole;
}

int json_finish(const struct json_reader *reader, struct error *err)
{
    if (reader->depth == 0 && reader->list == JSON_OUTSIDE_LIST)
        return 0;
    return error_set(err, -EINVAL, "the %s is never closed", reader->depth > 0 ? "object" : "array");
}
