/* CSV as in RFC 4180, with any separator and line end, and with a guard against spreadsheet formulas. */
#pragma once

#include "engine/base/long_value.h"
#include "engine/base/text/word.h"
#include "engine/formats/record.h"

enum csv_state {
    CSV_FIELD_START,
    CSV_BARE,
    CSV_QUOTED,
    CSV_CLOSED, /* after the closing quote */
};

struct csv_reader {
    uint8_t separator;
    bool spaced;   /* spaces before a field belong to the separator */
    bool verbatim; /* leave the guards on formulas */
    enum csv_state state;
};

static inline bool csv_may_separate(uint8_t byte)
{
    return byte > 0 && byte < 0x80 && byte != '"' && byte != '\\' && !is_line_end(byte);
}

/* A reader, as in record.h. */
MUST_CHECK int csv_read(struct csv_reader *reader, struct record *record, struct slice *input,
                        struct error *err);

/* Refuses a file that ends here, inside quotes. */
MUST_CHECK int csv_finish(const struct csv_reader *reader, struct error *err);

/* Tells the separator from the line at the front of `text`, which has `fields` fields if that is not 0.
 * Returns 1, or 0 if it needs more text and the file has not ended. It refuses a line that reads well in two
 * ways. */
MUST_CHECK int csv_find_separator(struct csv_reader *reader, struct slice text, bool ended, size_t fields,
                                  struct error *err);

/* A test of word.h. Spreadsheets also split at semicolons and tabs, which would let a formula start inside a
 * bare field. */
static inline uint64_t csv_needs_quotes(uint64_t word)
{
    return word_below(word, '\r' + 1) | word_equal(word, ',') | word_equal(word, ';') | word_equal(word, '"');
}

/* Adds one field, as long_value_add does. An empty one is quoted, to tell it from a column that the row
 * lacks. */
void csv_write(struct buffer *out, struct slice bytes, bool verbatim, struct long_value *later);
