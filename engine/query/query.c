#include "engine/query/query.h"

#include <stdlib.h>

#include "engine/query/scan_terms.h"

struct query_keys {
    struct scan_terms terms;
    struct scanner *scanner;
    struct rows batch;
    size_t next;
    bool in_row; /* the row before `next` goes on */
};

static int parse_for_keys(const char *list, struct scan_terms *terms, struct error *err)
{
    const int rc = scan_terms_parse(list, false, terms, err);
    terms->request.scan.selection.detail = DETAIL_FIRST;
    return rc;
}

int query_keys_open(struct store *store, const char *table, const char *terms, struct query_keys **out,
                    struct call *call)
{
    struct query_keys *keys = calloc(1, sizeof *keys);
    if (!keys)
        return error_no_memory(&call->error);
    int rc = parse_for_keys(terms, &keys->terms, &call->error);
    if (rc == 0)
        rc = scanner_open(store, table, &keys->terms.request, &keys->scanner, call);
    if (rc < 0)
        query_keys_close(keys);
    else
        *out = keys;
    return rc;
}

int query_keys_next(struct query_keys *keys, struct slice *key, struct call *call)
{
    for (;;) {
        if (keys->next == keys->batch.count) {
            struct rows batch;
            const int rc = scanner_next(keys->scanner, &batch, call);
            if (rc <= 0)
                return rc;
            keys->batch = batch;
            keys->next = 0;
        }
        const struct row *row = &keys->batch.rows[keys->next++];
        const bool is_new = !keys->in_row;
        keys->in_row = row->partial;
        if (is_new) {
            *key = row->key;
            return 1;
        }
    }
}

void query_keys_close(struct query_keys *keys)
{
    if (!keys)
        return;
    scanner_close(keys->scanner);
    scan_terms_free(&keys->terms);
    free(keys);
}

/* Whether the filter passes a row or not depending on the rows before it. */
static bool has_memory(const struct filter *filter)
{
    for (; filter; filter = filter->next)
        if (filter->kind == FILTER_PAGE || filter->kind == FILTER_WHILE || has_memory(filter->operands))
            return true;
    return false;
}

/* Narrows the scan so that `key` is the last row that it can give, and where that changes nothing, the only.
 */
static void end_at(struct scan_terms *terms, struct slice key)
{
    struct scan_request *request = &terms->request;
    struct key_range range = {key, key_successor(key, &terms->arena)};
    if (request->offset > 0 || request->limited || has_memory(terms->filter))
        *(request->scan.reversed ? &range.stop : &range.start) = slice_of("");
    request->scan.range = key_range_intersect(request->scan.range, range);
}

int query_selects(struct store *store, const char *table, const char *terms, struct slice key,
                  struct call *call)
{
    struct scan_terms parsed;
    struct scanner *scanner = NULL;
    int rc = parse_for_keys(terms, &parsed, &call->error);
    if (rc == 0) {
        end_at(&parsed, key);
        rc = arena_check(&parsed.arena, &call->error);
    }
    if (rc == 0)
        rc = scanner_open(store, table, &parsed.request, &scanner, call);
    struct rows batch;
    while (rc >= 0 && (rc = scanner_next(scanner, &batch, call)) > 0)
        if (slice_equal(batch.rows[batch.count - 1].key, key))
            break;
    scanner_close(scanner);
    scan_terms_free(&parsed);
    return rc;
}
