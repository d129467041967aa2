/* JSON objects as records, whose fields are the names and values of the members in turn.
 *
 * A string gives its text and {"base64":"..."} its bytes. Any other value gives its JSON, so that a number
 * keeps every digit as it was written, which no parser that builds a tree of doubles would. */
#pragma once

#include "engine/base/long_value.h"
#include "engine/formats/record.h"

enum json_expectation {
    JSON_RECORD,
    JSON_NAME_OR_CLOSE,
    JSON_NAME,
    JSON_COLON,
    JSON_VALUE_OR_CLOSE,
    JSON_VALUE,
    JSON_COMMA_OR_CLOSE,
};

/* Where the reader is in an array that holds the objects. */
enum json_list_state {
    JSON_OUTSIDE_LIST,
    JSON_LIST_OPENED,
    JSON_AFTER_OBJECT,
    JSON_AFTER_COMMA,
};

/* Zero is the start of a file. */
struct json_reader {
    enum json_expectation expected;
    enum json_list_state list;
    bool had_array;
    bool in_string;
    unsigned depth;  /* an array that holds the objects does not count */
    uint64_t arrays; /* a bit for each open bracket, the innermost lowest: set for an array */
    uint64_t column; /* bytes of the present line that are read */
};

/* A reader, as in record.h. An object may span lines, and the objects may stand in an array. */
MUST_CHECK int json_read(struct json_reader *reader, struct record *record, struct slice *input,
                         struct error *err);

/* Refuses a file that ends here, inside an object or array. */
MUST_CHECK int json_finish(const struct json_reader *reader, struct error *err);

/* An object is its opening, any members, and its closing, which ends the line. A member has the name of the
 * cell's column, and adds `value` as long_value_add does. */
void json_write_opening(struct buffer *out, struct slice key);
void json_write_member(struct buffer *out, const struct cell *cell, struct slice value,
                       struct long_value *later);
void json_write_closing(struct buffer *out);
