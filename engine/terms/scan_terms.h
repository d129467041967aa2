/* The terms of a scan, parsed. */
#pragma once

#include "engine/scan/scanner.h"

struct scan_terms {
    struct scan_request request; /* its `versions` is 0 unless a term gave it */
    bool verbatim;
    bool stream;
    int64_t now;        /* when the terms were parsed */
    bool relative_time; /* a term such as since=1h depends on `now` */

    /* What the request borrows. */
    struct arena arena;
    struct filter *filter;
    struct buffer keys;    /* of struct slice */
    struct buffer columns; /* of struct column, in the order given */
};

/* Parses the terms for a scan of this table. `versioned` says whether the output can show versions. Free the
 * result also after a failure. */
MUST_CHECK int scan_terms_for_table(struct store *store, const char *table, const char *list, bool versioned,
                                    struct scan_terms *out, struct call *call);

/* Does as much of the same as needs no table, to check the terms. A qualifier alone gets no family. */
MUST_CHECK int scan_terms_parse(const char *list, bool versioned, struct scan_terms *out, struct error *err);

void scan_terms_free(struct scan_terms *terms);
