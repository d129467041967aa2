/* The reply to `get`, `scan` or `count`, produced a little at a time. */
#pragma once

#include "engine/base/long_value.h"
#include "engine/command/handlers/formatter.h"
#include "engine/scan/scanner.h"

enum listing_kind {
    LISTING_GET,
    LISTING_SCAN,
    LISTING_COUNT,
};

struct column_format {
    struct column column;
    const struct formatter *formatter;
};

/* Its maker fills in the fields up to `scanner`. */
struct listing {
    enum listing_kind kind;
    struct arena arena; /* for what `formats` points to */
    struct buffer formats;
    const struct formatter *formatter; /* for the other columns, or NULL */
    size_t max_value_bytes;
    uint64_t interval; /* rows between two lines of a count */
    struct filter *filter;
    struct scanner *scanner;

    bool started;
    struct rows batch;  /* what is left of it */
    size_t cells_shown; /* of its first row */
    struct long_value value;
    bool inside_row;
    uint64_t rows;
    struct buffer line_start; /* of each line of the row */
    int64_t timestamp;        /* the last one shown, which the next cell often shares */
    struct buffer timestamp_text;
};

/* NULL if memory ran out. */
struct listing *listing_new(enum listing_kind kind);
void listing_free(struct listing *listing);

/* Adds whole lines, or while `value` is due a part of one. Returns 1 if there is more, and 0 after the last.
 * After EINTR it can go on. */
MUST_CHECK int listing_next(struct listing *listing, struct buffer *out, struct call *call);
