#include "engine/import/file_reader.h"

#include <inttypes.h>

#include "engine/formats/dump.h"
#include "engine/formats/tsv.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SEPARATOR_LINE "sep=" /* A first line such as "sep=;" tells Excel the file's separator. */

#define LOOKAHEAD_BYTES 8 /* Enough to see a byte order mark and the start of an output's header. */

void file_reader_expect_escapes(struct file_reader *reader)
{
    reader->escaped = true;
    reader->csv.verbatim = reader->terms->verbatim;
}

int file_reader_open(struct file_reader *reader, const struct import_terms *terms, struct error *err)
{
    *reader = (struct file_reader){
        .terms = terms,
        .separator_known = terms->separator != 0 || terms->format != IMPORT_CSV,
        .csv = {.separator = terms->separator ? terms->separator : '\t', .verbatim = true},
        .last_unwanted = terms->skip_lines,
        .record = {.line = 1, .next_line = 1},
    };
    if (terms->escaped)
        file_reader_expect_escapes(reader);
    return decoder_open(&reader->decoder, terms->encoding, err);
}

void file_reader_add(struct file_reader *reader, struct slice bytes)
{
    buffer_consume(&reader->text, reader->text.len - reader->unread.len);
    if (decoder_add(&reader->decoder, bytes, &reader->text, &reader->undecodable) == 0)
        reader->undecodable.code = 0;
    reader->unread = buffer_slice(&reader->text);
}

void file_reader_end(struct file_reader *reader)
{
    buffer_consume(&reader->text, reader->text.len - reader->unread.len);
    if (decoder_finish(&reader->decoder, &reader->text, &reader->undecodable) == 0) {
        buffer_add_byte(&reader->text, '\n');
        reader->undecodable.code = buffer_check(&reader->text, &reader->undecodable);
        reader->ended = true;
    }
    reader->unread = buffer_slice(&reader->text);
}

/* Returns true if enough text has arrived to examine the start of a line, or if no more will come. */

static bool sees_enough(const struct file_reader *reader)
{
    return reader->unread.len >= LOOKAHEAD_BYTES || reader->ended || reader->undecodable.code < 0;
}

/* Turns on unescaping if the next line begins like the header of a cellfs output. Semicolons are accepted,
 * because a spreadsheet may have saved the output again with them. */
static void recognize_own_header(struct file_reader *reader)
{
    const struct slice text = reader->unread;
    const size_t len = strlen(KEY_NAME);
    if (text.len > len && slice_starts_with(text, slice_of(KEY_NAME)) &&
        (text.data[len] == ',' || text.data[len] == ';' || text.data[len] == '\t'))
        file_reader_expect_escapes(reader);
}

/* Refuses UTF-16 or UTF-32 without a byte order mark, and guesses which from the first character's zeros. */
static int refuse_wide_text(struct slice text, struct error *err)
{
    const bool little = text.data[0] != 0;
    const bool four_bytes = text.len >= 4 && text.data[1] == 0 && text.data[2] == 0;
    return error_set(err, -EINVAL, "a NUL byte is no text; name the file's encoding, as in encoding=UTF-%s%s",
                     four_bytes ? "32" : "16", little ? "LE" : "BE");
}

static int pass_byte_order_mark(struct file_reader *reader, struct error *err)
{
    const struct slice bom = slice_of(BYTE_ORDER_MARK);
    if (reader->started)
        return 1;
    if (reader->unread.len == 0 || (!sees_enough(reader) && reader->unread.data[0] != '{'))
        return 0;
    if (!reader->terms->encoding && memchr(reader->unread.data, '\0', MIN(reader->unread.len, 2)))
        return refuse_wide_text(reader->unread, err);
    if (slice_starts_with(reader->unread, bom))
        reader->unread = slice_tail(reader->unread, bom.len);
    recognize_own_header(reader);
    reader->started = true;
    return 1;
}

static int pass_lines(struct file_reader *reader, uint64_t last)
{
    struct slice *text = &reader->unread;
    while (reader->record.line <= last) {
        while (text->len > 0 && !is_line_end(text->data[0]))
            *text = slice_tail(*text, 1);
        const size_t len = text->len > 0 ? line_end_len(*text) : 0;
        if (len == 0)
            return 0;
        *text = slice_tail(*text, len);
        reader->record.line = ++reader->record.next_line;
    }
    return 1;
}

static int refuse_comments(struct file_reader *reader, struct error *err)
{
    const uint64_t last = reader->last_comment;
    const char *remedy =
        reader->terms->autokey ? "give its names with header= as well" : "name the key's field with key=";
    reader->record.line = reader->first_comment;
    if (last == reader->first_comment)
        return error_set(err, -EINVAL,
                         "it begins with #; if it is a comment, leave it out with skip=%" PRIu64
                         "; if not, %s",
                         last, remedy);
    error_describe(err, -EINVAL, REASON_NONE,
                   "the lines from here to line %" PRIu64
                   " begin with #; if they are comments, leave them out "
                   "with skip=%" PRIu64 "; if the last is the header, ",
                   last, last);
    return reader->terms->autokey ? error_append(err, "%s", remedy)
                                  : error_append(err, "use skip=%" PRIu64 " and %s", last - 1, remedy);
}

/* Skips the lines that skip= names, and checks the start of the next line. A line that begins with # may be
 * refused as a comment. All such lines are read first, so that the message can say how many to skip. */
static int check_first_line(struct file_reader *reader, struct error *err)
{
    const struct import_terms *terms = reader->terms;
    if (reader->has_records || reader->line_checked || terms->format == IMPORT_JSONL)
        return pass_lines(reader, reader->last_unwanted);
    const bool refuses_comments = !import_terms_name_key(terms) && !(terms->autokey && terms->header);
    for (;;) {
        if (!pass_lines(reader, reader->last_unwanted) || !sees_enough(reader))
            return 0;
        const uint8_t first = reader->unread.len > 0 ? reader->unread.data[0] : 0;
        if (refuses_comments && first == '#') {
            reader->last_comment = reader->record.line;
            reader->first_comment = reader->first_comment ? reader->first_comment : reader->record.line;
        } else if (reader->first_comment == 0 || !is_line_end(first)) {
            break;
        }
        reader->last_unwanted = reader->record.line;
    }
    if (reader->first_comment > 0)
        return refuse_comments(reader, err);
    if (!terms->header)
        recognize_own_header(reader);
    reader->line_checked = true;
    return 1;
}

static enum tsv_escapes tsv_escapes_of(const struct file_reader *reader)
{
    if (reader->escaped)
        return TSV_UNDO_ESCAPES;
    return reader->terms->verbatim ? TSV_KEEP_ESCAPES : TSV_REFUSE_ESCAPES;
}

static int find_separator(struct file_reader *reader, struct error *err)
{
    if (reader->separator_known || reader->separator_guessed)
        return 1;
    const struct slice text = reader->unread;
    const size_t at = strlen(SEPARATOR_LINE);
    if (text.len > at + 1 && slice_starts_with(text, slice_of(SEPARATOR_LINE)) &&
        is_line_end(text.data[at + 1]) && csv_may_separate(text.data[at])) {
        reader->csv.separator = text.data[at];
        reader->csv.spaced = false;
        reader->separator_known = true;
        reader->unread = slice_tail(text, at + 1); /* The line end stays, and is read as a blank line. */
        return 1;
    }
    const int rc = csv_find_separator(&reader->csv, text, reader->ended, reader->terms->header_count, err);
    reader->separator_guessed = rc > 0;
    return rc;
}

static int read_record(struct file_reader *reader, struct error *err)
{
    int rc = pass_byte_order_mark(reader, err);
    if (rc > 0)
        rc = check_first_line(reader, err);
    if (rc > 0)
        rc = find_separator(reader, err);
    if (rc <= 0 || reader->unread.len == 0)
        return MIN(rc, 0);
    switch (reader->terms->format) {
    case IMPORT_CSV:
        return csv_read(&reader->csv, &reader->record, &reader->unread, err);
    case IMPORT_TSV:
        return tsv_read(reader->csv.separator, tsv_escapes_of(reader), &reader->record, &reader->unread, err);
    default:
        return json_read(&reader->json, &reader->record, &reader->unread, err);
    }
}

/* Returns true if the record has only unquoted spaces, or only empty fields, like a spreadsheet's empty row.
 */
static bool is_blank(const struct record *record)
{
    const struct slice text = buffer_slice(&record->text);
    const struct fields fields = record_fields(record);
    if (text.len > 0 && (fields.count > 1 || fields.items[0].stated))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != ' ' && text.data[i] != '\t')
            return false;
    return true;
}

/* Reports undecodable bytes, or an open quote or bracket at the end of the file. It is called only after all
 * whole records are returned, so that an error in an earlier line is reported first. */
static int check_rest(struct file_reader *reader, struct error *err)
{
    if (reader->undecodable.code < 0) {
        reader->record.line = reader->record.next_line;
        for (size_t i = 0; i < reader->unread.len; i++)
            reader->record.line += reader->unread.data[i] == '\n';
        *err = reader->undecodable;
        if (reader->decoder.misread && reader->escaped)
            error_append(err, "; an output of cellfs that holds other bytes than text needs encoding=binary");
        return err->code;
    }
    if (!reader->ended)
        return 0;
    return reader->terms->format == IMPORT_JSONL ? json_finish(&reader->json, err)
                                                 : csv_finish(&reader->csv, err);
}

int file_reader_next(struct file_reader *reader, struct fields *fields, struct error *err)
{
    int rc;
    do {
        if (reader->record_given) {
            record_clear(&reader->record);
            reader->separator_guessed = reader->line_checked = false;
        }
        rc = read_record(reader, err);
        reader->record_given = rc > 0;
    } while (rc > 0 && is_blank(&reader->record));

    if (rc == 0)
        rc = check_rest(reader, err);
    if (rc < 0)
        return error_prefix(err, "line %" PRIu64, reader->record.line);
    if (rc > 0) {
        reader->separator_known = reader->has_records = true;
        *fields = record_fields(&reader->record);
    }
    return rc;
}

void file_reader_close(struct file_reader *reader)
{
    decoder_close(&reader->decoder);
    buffer_free(&reader->text);
    buffer_free(&reader->record.text);
    buffer_free(&reader->record.fields);
}
