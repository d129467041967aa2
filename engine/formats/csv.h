/* Reads and writes CSV as in RFC 4180, with any separator and line end. A field that a spreadsheet would run
 * as a formula is written with a guard, which is a leading apostrophe. */
#pragma once

#include "engine/base/long_value.h"
#include "engine/base/word.h"
#include "engine/formats/record.h"

enum csv_state {
    CSV_FIELD_START,
    CSV_BARE,
    CSV_QUOTED,
    CSV_CLOSED, /* The reader has passed the closing quote. */
};

struct csv_reader {
    uint8_t separator;
    bool spaced;   /* Spaces before a field belong to the separator. */
    bool verbatim; /* Formula guards are not removed. */
    enum csv_state state;
};

static inline bool csv_may_separate(uint8_t byte)
{
    return byte > 0 && byte < 0x80 && byte != '"' && byte != '\\' && !is_line_end(byte);
}

/* Reads one record, by the rules in record.h. */
MUST_CHECK int csv_read(struct csv_reader *reader, struct record *record, struct slice *input,
                        struct error *err);

/* Call this at the end of the file. It fails if a quote is still open. */
MUST_CHECK int csv_finish(const struct csv_reader *reader, struct error *err);

/* Finds the separator from the line at the front of `text`. `fields` is the line's number of fields, or 0 if
 * that is unknown. Returns 1, or 0 if it needs more text and the file has not ended. It refuses a line for
 * which two separators are plausible. */
MUST_CHECK int csv_find_separator(struct csv_reader *reader, struct slice text, bool ended, size_t fields,
                                  struct error *err);

/* Tests eight bytes together, as in word.h, for bytes that force a field into quotes. Semicolons and tabs
 * count, because spreadsheets split at them, which would let a formula start inside an unquoted field. */
static inline uint64_t csv_needs_quotes(uint64_t word)
{
    return word_below(word, '\r' + 1) | word_equal(word, ',') | word_equal(word, ';') | word_equal(word, '"');
}

/* Adds one field to `out`. Writing a long field is deferred to `later` (see long_value_add). An empty field
 * is quoted, to tell it from a column that the row lacks. */
void csv_write(struct buffer *out, struct slice bytes, bool verbatim, struct long_value *later);
