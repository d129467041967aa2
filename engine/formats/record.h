/* The readers of CSV, TSV and JSON each turn text into records, which are lists of fields. The text may
 * arrive in pieces that are cut anywhere.
 *
 * A reader takes text from the front of `*input`, and returns 1 as soon as its record is whole. It returns 0
 * when it needs more, and the caller must pass any unread bytes again. Fields are decoded as they arrive, so
 * the size limits apply to decoded bytes, not to their escapes. A file must end in a newline. */
#pragma once

#include "engine/model/row.h"

#define RECORD_BYTES_MAX (2 * VALUE_MAX + MIB)
#define RECORD_FIELDS_MAX (4 * MIB)

struct field {
    uint32_t start; /* The field begins at this offset in the record's text. */
    uint32_t len : 30;
    uint32_t nested : 1; /* The field is a JSON array or object. */
    uint32_t stated : 1; /* The field counts as a value even if empty. Set for "", but not for JSON's null. */
};

struct record {
    struct buffer text;
    struct buffer fields; /* The items are struct field. */
    size_t open_field;    /* The field that is being read starts at this offset in `text`. */
    unsigned backslashes; /* The BACKSLASH_ bits for the field that is being read. */
    uint64_t line;        /* The record starts on this line, counted from 1. */
    uint64_t next_line;   /* The reader is on this line. */
};

/* This is a whole record. It borrows its text and its fields. */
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

/* Returns the length of the LF, CRLF or CR at the front of `text`. Returns 0 if `text` is just a CR, because
 * an LF may still arrive. */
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

/* Fails if the record is over a limit or memory ran out. `open_max` limits the unfinished field. */
MUST_CHECK int record_check(const struct record *record, size_t open_max, struct error *err);

/* Returns the fields of a whole record that has passed record_check. */
static inline struct fields record_fields(const struct record *record)
{
    return (struct fields){
        .text = record->text.data ? record->text.data : slice_of("").data,
        .items = BUFFER_ITEMS(&record->fields, struct field),
        .count = BUFFER_COUNT(&record->fields, struct field),
        .line = record->line,
    };
}

static inline void record_clear(struct record *record)
{
    buffer_clear(&record->text);
    buffer_clear(&record->fields);
    record->open_field = 0;
    record->line = record->next_line;
}

void record_free(struct record *record);
