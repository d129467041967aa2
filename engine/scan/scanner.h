/* The one way to read with a filter, an offset or a limit, whichever store lies below.
 *
 * It narrows the store's read to what the filter can pass and what it needs to see, and applies the filter in
 * full. A scanner takes one thread at a time, except as scanner_fork says. */
#pragma once

#include "engine/filter/filter.h"
#include "engine/store/store.h"

struct scanner;

/* Zero reads the whole table. */
struct scan_request {
    /* The filter must outlive the scanner; all else is copied. The selection says what is returned, and what
     * HBase's filters see. `where` tests also see the columns that it leaves out. With a filter, DETAIL_FIRST
     * gives one of a row's cells, but not always its first. */
    struct scan scan;
    /* If there are any: only these rows, as far as they lie in the range. They may come in any order and more
     * than once, and are returned once each, in the scan's order. */
    const struct slice *keys;
    size_t key_count;
    uint64_t offset; /* rows to pass over, after filtering */
    bool limited;
    uint64_t limit;
    bool whole_rows; /* join the parts of a wide row, at the cost of holding it in memory */
};

/* Opens a scanner on the table as it is at this moment. */
MUST_CHECK int scanner_open(struct store *store, const char *table, const struct scan_request *request,
                            struct scanner **out, struct call *call);

/* Returns 1 with at least one row, or 0 at the end; `valid_ms` is set in both cases, and covers all that was
 * read so far. Rows are borrowed until the next call. Unless `whole_rows` is set a wide row may come in
 * parts, of which the first has a cell and the last is not `partial`. After EAGAIN or EINTR the scanner goes
 * on where it was. A regular expression that takes too much work on some value is EINVAL. */
MUST_CHECK int scanner_next(struct scanner *scanner, struct rows *batch, struct call *call);

/* Opens a scanner for another request on the same table and moment, for a second pass or for another thread.
 * Several threads may fork one scanner at once, and a fork may outlive it. */
MUST_CHECK int scanner_fork(struct scanner *scanner, const struct scan_request *request, struct scanner **out,
                            struct call *call);

/* Cuts the scan into ranges of roughly `piece_bytes`, in the scan's order. Forks of its request, each with
 * one of these as its range, together return just what it would. There is always at least one piece, and no
 * more than one where a row's fate depends on the rows before it: with an offset, a limit, PageFilter or
 * WHILE. */
MUST_CHECK int scanner_partition(struct scanner *scanner, size_t piece_bytes, struct arena *arena,
                                 struct key_range **pieces, size_t *count, struct call *call);

/* As cursor_columns. */
MUST_CHECK int scanner_columns(struct scanner *scanner, struct arena *arena, struct column **out,
                               size_t *count, struct call *call);

struct store *scanner_store(const struct scanner *scanner);

void scanner_close(struct scanner *scanner);

/* How many rows the request returns, at one moment. It reads only what decides that, on several threads if
 * the table is large. */
MUST_CHECK int scanner_count(struct store *store, const char *table, const struct scan_request *request,
                             uint64_t *count, struct call *call);
