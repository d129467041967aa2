/* A row printer produces the reply to `get`, `scan` or `count`, a little at a time. */
#pragma once

#include "engine/base/long_value.h"
#include "engine/command/handlers/formatter.h"
#include "engine/scan/scanner.h"

enum row_printer_kind {
    PRINT_GET,
    PRINT_SCAN,
    PRINT_COUNT,
};

struct column_format {
    struct column column;
    const struct formatter *formatter;
};

/* The command's handler fills in the fields up to `scanner`. */
struct row_printer {
    enum row_printer_kind kind;
    struct arena arena; /* Holds the column names in `formats`. */
    struct buffer formats;
    const struct formatter *formatter; /* The formatter for columns that are not in `formats`, or NULL. */
    size_t max_value_bytes;
    uint64_t interval; /* A count prints a line of progress after this many rows. */
    struct filter *filter;
    struct scanner *scanner;

    bool started;
    struct rows batch;  /* The rows of the scanner's batch that are not yet printed. */
    size_t cells_shown; /* Counts the printed cells of the first row in `batch`. */
    struct long_value value;
    bool inside_row;
    uint64_t rows;
    struct buffer line_start; /* The text with which each line of the current row starts. */
    int64_t timestamp;        /* The last timestamp that was printed. The next cell often has the same one. */
    struct buffer timestamp_text;
};

/* Returns NULL if memory ran out. */
struct row_printer *row_printer_new(enum row_printer_kind kind);
void row_printer_free(struct row_printer *printer);

/* Adds the next lines to `out`. It stops within a line only for a long value. Returns 1 if there is more, and
 * 0 after the last line. After EINTR it can be called again. */
MUST_CHECK int row_printer_next(struct row_printer *printer, struct buffer *out, struct call *call);
