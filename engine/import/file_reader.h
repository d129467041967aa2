/* Turns a file, as people save it, into records. It converts the encoding, skips the byte order mark, a title
 * and blank lines, and finds the separator. The format's reader does the rest. */
#pragma once

#include "engine/formats/csv.h"
#include "engine/formats/decoder.h"
#include "engine/formats/json.h"
#include "engine/import/import_terms.h"

/* Callers add at most this many bytes at a time, so that the text stays in the processor's cache. */
#define FILE_STEP_BYTES (64 * KIB)

struct file_reader {
    const struct import_terms *terms;
    struct decoder decoder;
    struct error undecodable; /* If its code is set, the bytes after `text` failed to decode. */
    struct buffer text;
    struct slice unread; /* This is the part of `text` that is not yet parsed. */
    bool started;        /* The reader has passed the byte order mark, if there is one. */
    bool ended;
    bool escaped;           /* The file has the escapes and formula guards of cellfs's outputs. */
    bool has_records;       /* A record that is not blank has been returned. */
    bool line_checked;      /* check_first_line has examined the record that is being read. */
    uint64_t first_comment; /* This is the first line above the header that begins with #, or 0. */
    uint64_t last_comment;
    uint64_t last_unwanted; /* The lines up to this one are skipped. */
    bool separator_known;
    /* The separator was guessed for this record. The first record that is not blank makes the guess final. */
    bool separator_guessed;
    bool record_given;
    struct csv_reader csv;
    struct json_reader json;
    struct record record;
};

/* The terms must outlive the reader. Close the reader also after a failure. */
MUST_CHECK int file_reader_open(struct file_reader *reader, const struct import_terms *terms,
                                struct error *err);

/* Makes the reader undo cellfs's escapes. Call this if the file turns out later to be a cellfs output. */
void file_reader_expect_escapes(struct file_reader *reader);

/* After each file_reader_add or file_reader_end, call file_reader_next until it has no more records. */
void file_reader_add(struct file_reader *reader, struct slice bytes);
void file_reader_end(struct file_reader *reader);

/* Returns 1 with a record, which lasts until the next call, or 0 if no further record is whole. An error
 * message begins with the line number. */
MUST_CHECK int file_reader_next(struct file_reader *reader, struct fields *fields, struct error *err);

void file_reader_close(struct file_reader *reader);
