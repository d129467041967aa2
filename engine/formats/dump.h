/* The fields of `cells.tsv`, which has a line for each version of each cell. */
#pragma once

enum dump_field {
    DUMP_ROW,
    DUMP_COLUMN,
    DUMP_TIMESTAMP,
    DUMP_VALUE,
    DUMP_EXPIRES,
    DUMP_FIELD_COUNT,
};

/* What the key is called, in the header of any output and in a JSON object. */
#define KEY_NAME "row"

static const char *const dump_header[DUMP_FIELD_COUNT] = {KEY_NAME, "column", "timestamp", "value",
                                                          "expires"};
