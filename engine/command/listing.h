/* The reply to `get`, `scan` or `count`, produced a batch of rows at a time. */
#pragma once

#include "engine/scanner.h"

enum listing_kind {
    LISTING_GET,
    LISTING_SCAN,
    LISTING_COUNT,
};

/* One of the ways to show a value that HBase's Bytes class offers, such as toLong. */
struct formatter;

/* NULL for an unknown name. */
const struct formatter *formatter_find(struct slice name);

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
    bool inside_row;
    uint64_t rows;
    struct buffer line_start; /* of each line of the row */
    int64_t timestamp;        /* the last one shown, which the next cell often shares */
    struct buffer timestamp_text;
};

/* NULL if memory ran out. */
struct listing *listing_new(enum listing_kind kind);
void listing_free(struct listing *listing);

/* Adds whole lines. Returns 1 if there are more, and 0 after the last. After EINTR it can go on. */
MUST_CHECK int listing_next(struct listing *listing, struct buffer *out, struct call *call);
