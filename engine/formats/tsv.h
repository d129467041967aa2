/* Reads and writes TSV. A record is a line, nothing is quoted, and \xHH stands for a byte that a field cannot
 * hold. */
#pragma once

#include "engine/base/escape.h"
#include "engine/base/word.h"
#include "engine/formats/record.h"

enum tsv_escapes {
    TSV_REFUSE_ESCAPES, /* Text is taken as typed, but \x5C, \x09 and \x0A are refused as ambiguous. */
    TSV_KEEP_ESCAPES,
    TSV_UNDO_ESCAPES, /* Only the escapes that cellfs's outputs write are undone. */
};

/* Reads one record, by the rules in record.h. */
MUST_CHECK int tsv_read(uint8_t separator, enum tsv_escapes escapes, struct record *record,
                        struct slice *input, struct error *err);

/* Tests eight bytes together, as in word.h, for bytes that tsv_write may have to escape. */
static inline uint64_t tsv_may_escape(uint64_t word)
{
    return word_below(word, ' ') | word_equal(word, '\\') | word_equal(word, 0x7F) | word_beyond_ascii(word);
}

static inline void tsv_write(struct buffer *out, struct slice bytes)
{
    if (!add_if_plain(out, bytes, tsv_may_escape))
        escape_bytes(out, bytes, ESCAPE_FIELD);
}
