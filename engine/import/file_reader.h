/* Turns a file, as people save it, into records: it decodes, passes over the byte order mark, a title and
 * blank lines, finds the separator, and has the format's reader do the rest. */
#pragma once

#include "engine/formats/csv.h"
#include "engine/formats/decoder.h"
#include "engine/formats/json.h"
#include "engine/import/import_terms.h"

/* How much to add at a time, so that the text stays small and in the processor's cache. */
#define FILE_STEP_BYTES (64 * KIB)

struct file_reader {
    const struct import_terms *terms;
    struct decoder decoder;
    struct error undecodable; /* if its code is set, what follows `text` */
    struct buffer text;
    struct slice unread; /* the end of `text` */
    bool started;        /* the place of a byte order mark is passed */
    bool ended;
    bool escaped;           /* the file has the escapes and formula guards of our outputs */
    bool has_records;       /* one that is not blank has been given */
    bool line_checked;      /* until then: the start of the record being read has been looked at */
    uint64_t first_comment; /* these two are lines that begin with # above the header, or 0 */
    uint64_t last_comment;
    uint64_t last_unwanted; /* the lines up to this one are passed over */
    bool separator_known;
    bool separator_guessed; /* for the record being read, until one that is not blank settles it */
    bool record_given;
    struct csv_reader csv;
    struct json_reader json;
    struct record record;
};

/* The terms must outlive the reader. Close it also after a failure. */
MUST_CHECK int file_reader_open(struct file_reader *reader, const struct import_terms *terms,
                                struct error *err);

/* For a file that turns out to be one of our outputs, although it does not begin as they do. */
void file_reader_expect_escapes(struct file_reader *reader);

/* Take all the records after each of these two. */
void file_reader_add(struct file_reader *reader, struct slice bytes);
void file_reader_end(struct file_reader *reader);

/* Returns 1 with a record, which is borrowed until the next call, or 0 if no more is whole. A message begins
 * with the line. */
MUST_CHECK int file_reader_next(struct file_reader *reader, struct fields *fields, struct error *err);

void file_reader_close(struct file_reader *reader);
