#include "engine/formats/csv.h"

#include "engine/base/text/decimal.h"

#define GUARD '\''
#define SEPARATOR_SAMPLE_BYTES (16 * KIB)

static const bool starts_formula[256] = {
    ['='] = true, ['+'] = true, ['-'] = true, ['@'] = true, ['\t'] = true, ['\r'] = true};

/* Returns true if a spreadsheet would run the field as a formula. Leading apostrophes are ignored, so '=1
 * gets a guard too, and a reader that removes one guard always gets the original back. */
static inline bool needs_guard(struct slice bytes)
{
    while (bytes.len > 0 && bytes.data[0] == GUARD)
        bytes = slice_tail(bytes, 1);
    return bytes.len > 0 && starts_formula[bytes.data[0]] &&
           !decimal_parse(slice_chomp(bytes), &(struct decimal){0});
}

static void double_quotes(struct buffer *out, struct slice bytes)
{
    struct slice part;
    while (slice_cut(bytes, '"', &part, &bytes)) {
        buffer_add(out, part);
        buffer_add_text(out, "\"\"");
    }
    buffer_add(out, part);
}

void csv_write(struct buffer *out, struct slice bytes, bool verbatim, struct long_value *later)
{
    const size_t start = out->len;
    const bool guarded = !verbatim && needs_guard(bytes);
    const bool is_long = bytes.len > LONG_VALUE_PIECE_BYTES;
    if (guarded)
        buffer_add_byte(out, GUARD);
    if (!is_long && bytes.len > 0 && add_if_plain(out, bytes, csv_needs_quotes))
        return;
    const bool quoted = !is_long || any_passes(bytes, csv_needs_quotes);
    if (quoted) {
        out->len = start;
        buffer_add_text(out, guarded ? "\"'" : "\"");
    }
    out = long_value_add(later, out, bytes, (struct encoding){double_quotes, slice_head});
    buffer_add_text(out, quoted ? "\"" : "");
}

/* The unread input is [from, end). Decoded bytes are written at `to`, which has space for all of them. */
struct copying {
    const uint8_t *from;
    const uint8_t *end;
    uint8_t *to;
};

static void copy_bare(struct copying *copying, uint8_t separator)
{
    const uint8_t *from = copying->from;
    const uint8_t *const end = copying->end;
    uint8_t *to = copying->to;
    for (uint64_t matches = 0; matches == 0 && (size_t)(end - from) >= WORD_BYTES;) {
        matches = word_equal(word_at(from), separator) | word_below(word_at(from), '\r' + 1);
        const size_t len = matches ? word_index(matches) : WORD_BYTES;
        memcpy(to, from, WORD_BYTES);
        from += len;
        to += len;
    }
    for (uint8_t byte; from < end && (byte = *from) != separator && !is_line_end(byte); from++)
        *to++ = byte;
    copying->from = from;
    copying->to = to;
}

/* Returns true if it met the closing quote. A quote at the very end of the input is left unread, since it may
 * be the first of a pair. */
static bool copy_quoted(struct copying *copying, uint64_t *line)
{
    for (; copying->from < copying->end; copying->from++) {
        if (*copying->from == '"') {
            if (copying->from + 1 == copying->end)
                return false;
            if (*++copying->from != '"')
                return true;
        }
        *line += *copying->from == '\n';
        *copying->to++ = *copying->from;
    }
    return false;
}

/* Returns true if the field is whole. The input is then at the byte that follows the field. */
static bool copy_field(struct csv_reader *reader, struct copying *copying, uint64_t *line)
{
    if (reader->state == CSV_FIELD_START) {
        while (reader->spaced && *copying->from == ' ')
            if (++copying->from == copying->end)
                return false;
        reader->state = *copying->from == '"' ? CSV_QUOTED : CSV_BARE;
        copying->from += reader->state == CSV_QUOTED;
    }
    if (reader->state == CSV_BARE)
        copy_bare(copying, reader->separator);
    else if (reader->state == CSV_QUOTED && copy_quoted(copying, line))
        reader->state = CSV_CLOSED;
    return copying->from < copying->end && reader->state != CSV_QUOTED;
}

static void end_field(struct csv_reader *reader, struct record *record, size_t end)
{
    const struct slice bytes = slice_at(record->text.data + record->open_field, end - record->open_field);
    if (bytes.len > 0 && bytes.data[0] == GUARD && !reader->verbatim && needs_guard(bytes))
        record->open_field++;
    record_end_field(record, end, reader->state == CSV_CLOSED);
    reader->state = CSV_FIELD_START;
}

int csv_read(struct csv_reader *reader, struct record *record, struct slice *input, struct error *err)
{
    struct copying copying = {input->data, input->data + input->len,
                              buffer_reserve(&record->text, input->len)};
    if (!copying.to)
        return error_no_memory(err);
    bool whole = false;
    while (!whole && copying.from < copying.end && copy_field(reader, &copying, &record->next_line)) {
        size_t separator_len = 1;
        if (*copying.from != reader->separator) {
            if (!is_line_end(*copying.from))
                return error_set(err, -EINVAL,
                                 "text follows the closing quote of field %zu; double each quote inside it",
                                 BUFFER_COUNT(&record->fields, struct field) + 1);
            separator_len = line_end_len(slice_at(copying.from, (size_t)(copying.end - copying.from)));
            if (separator_len == 0)
                break;
            record->next_line++;
            whole = true;
        }
        copying.from += separator_len;
        end_field(reader, record, (size_t)(copying.to - record->text.data));
    }
    record->text.len = (size_t)(copying.to - record->text.data);
    *input = slice_at(copying.from, (size_t)(copying.end - copying.from));
    const int rc = record_check(record, VALUE_MAX + 1, err);
    return rc < 0 ? rc : whole;
}

int csv_finish(const struct csv_reader *reader, struct error *err)
{
    return reader->state == CSV_QUOTED ? error_set(err, -EINVAL, "a quote is never closed") : 0;
}

static const char *separator_name(uint8_t candidate)
{
    return candidate == ',' ? "comma" : candidate == ';' ? "semicolon" : candidate == '\t' ? "tab" : "bar";
}

int csv_find_separator(struct csv_reader *reader, struct slice text, bool ended, size_t fields,
                       struct error *err)
{
    static const uint8_t candidates[] = {',', ';', '\t', '|'};
    unsigned counts[256] = {0};
    unsigned before_space[256] = {0};
    bool quoted = false;
    for (size_t len = 0; len < SEPARATOR_SAMPLE_BYTES; len++) {
        if (len == text.len && !ended)
            return 0;
        if (len == text.len || (!quoted && is_line_end(text.data[len])))
            break;
        quoted ^= text.data[len] == '"';
        counts[text.data[len]] += !quoted;
        if (len > 0 && !quoted && text.data[len] == ' ')
            before_space[text.data[len - 1]]++;
    }
    uint8_t found = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const uint8_t candidate = candidates[i];
        if (counts[candidate] == 0 || (fields > 0 && counts[candidate] != fields - 1))
            continue;
        /* Refuse the line if two candidates are plausible. A comma does not beat a semicolon or a tab,
         * because a spreadsheet that separates with those leaves commas unquoted. */
        if (found && (fields > 0 || (found == ',' && candidate != '|')))
            return error_set(err, -EINVAL,
                             "the separator could be a %s or a %s; name it with separator=, or leave a title "
                             "out with skip=",
                             separator_name(found), separator_name(candidate));
        found = found ? found : candidate;
    }
    found = found ? found : ',';
    reader->separator = found;
    reader->spaced = fields == 0 && counts[found] > 0 && before_space[found] == counts[found];
    return 1;
}
