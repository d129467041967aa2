/* Names the fields of a dump, which is the output `cells.tsv` with a line for each version of each cell. */
#pragma once

enum dump_field {
    DUMP_ROW,
    DUMP_COLUMN,
    DUMP_TIMESTAMP,
    DUMP_VALUE,
    DUMP_EXPIRES,
    DUMP_FIELD_COUNT,
};

/* The row key has this name in the header of every output, and in a JSON object. */
#define KEY_NAME "row"

static const char *const dump_header[DUMP_FIELD_COUNT] = {KEY_NAME, "column", "timestamp", "value",
                                                          "expires"};
