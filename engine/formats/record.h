/* What the readers of CSV, TSV and JSON have in common: each turns text, cut anywhere, into records of
 * fields.
 *
 * A reader takes text from the front of `*input`, and returns 1 as soon as its record is whole. It returns 0
 * when it needs more, and may then leave a few bytes, which must be offered again. Fields are decoded as they
 * arrive, so the limits count what is stored, however it was escaped. A file must end in a newline. */
#pragma once

#include "engine/model/row.h"

#define RECORD_BYTES_MAX (2 * VALUE_MAX + MIB)
#define RECORD_FIELDS_MAX (4 * MIB)

struct field {
    uint32_t start; /* in the record's text */
    uint32_t len : 30;
    uint32_t nested : 1; /* it is an array or an object of JSON */
    uint32_t stated : 1; /* it is a value even if empty: it was quoted, and is not JSON's null */
};

struct record {
    struct buffer text;
    struct buffer fields; /* of struct field */
    size_t open_field;    /* where in `text` the field starts that is being read */
    unsigned backslashes; /* that unescape has met in that field */
    uint64_t line;        /* on which the record starts, from 1 */
    uint64_t next_line;   /* on which the reader is */
};

/* A whole record, perhaps with a copy of its text. */
struct fields {
    const uint8_t *text;
    const struct field *items;
    size_t count;
    uint64_t line;
};

static inline struct slice field_bytes(const struct fields *fields, size_t index)
{
    return slice_at(fields->text + fields->items[index].start, fields->items[index].len);
}

static inline bool field_has_value(const struct fields *fields, size_t index)
{
    return fields->items[index].len > 0 || fields->items[index].stated;
}

static inline struct slice record_open_field(const struct record *record)
{
    return slice_tail(buffer_slice(&record->text), record->open_field);
}

/* Ends the open field at `end` in the text. */
static inline void record_end_field(struct record *record, size_t end, bool stated)
{
    struct field *field = buffer_push(&record->fields, sizeof *field);
    if (field)
        *field = (struct field){(uint32_t)record->open_field, (end - record->open_field) & (INT32_MAX / 2),
                                .stated = stated};
    record->open_field = end;
    record->backslashes = 0;
}

/* The length of the line end at the front of `text`: LF, CRLF or CR. 0 while a final CR could be either. */
static inline size_t line_end_len(struct slice text)
{
    if (text.data[0] == '\n')
        return 1;
    return text.len < 2 ? 0 : 1 + (size_t)(text.data[1] == '\n');
}

static inline bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

/* Checks the limits, and that memory sufficed. The open field may be `open_max` bytes long so far. */
MUST_CHECK int record_check(const struct record *record, size_t open_max, struct error *err);

/* The fields of a whole record that passed record_check. */
static inline struct fields record_fields(const struct record *record)
{
    return (struct fields){
        .text = record->text.data ? record->text.data : slice_of("").data,
        .items = BUFFER_ITEMS(&record->fields, struct field),
        .count = BUFFER_COUNT(&record->fields, struct field),
        .line = record->line,
    };
}

/* Makes way for the next record. */
static inline void record_clear(struct record *record)
{
    buffer_clear(&record->text);
    buffer_clear(&record->fields);
    record->open_field = 0;
    record->line = record->next_line;
}

void record_free(struct record *record);
