/* Random filters, as text for the real parser and as a tree of their own that is evaluated the slow way: on
 * every version of every row, one cell at a time. */
#pragma once

#include "engine/scan/scanner.h"
#include "tests/model/dice.h"

#define WHERE_MAX 2

struct naive_node;

struct naive_where {
    struct column column;
    const char *sign;
    struct slice operand;
    struct slice term; /* for filter_add_where */
};

struct naive_filter {
    struct naive_node *root; /* or NULL */
    struct slice text;
    struct naive_where wheres[WHERE_MAX];
    size_t where_count;
    bool has_integer;
    struct column integer;
};

struct naive_filter naive_filter_draw(struct dice *dice);

/* Adds what the request returns under this filter to `out`, with all values and all cells. */
int naive_filter_scan(const struct naive_filter *filter, const struct reference *table,
                      const struct scan_request *request, struct arena *arena, struct buffer *out);
