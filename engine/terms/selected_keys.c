#include "engine/terms/selected_keys.h"

#include <stdlib.h>

struct selected_keys {
    struct scan_terms terms;
    struct scanner *scanner;
    struct rows batch;
    size_t next;
    bool in_row; /* The row before `next` continues in another part. */
};

int selected_keys_open(struct store *store, const char *table, const char *terms, struct selected_keys **out,
                       struct call *call)
{
    struct selected_keys *keys = calloc(1, sizeof *keys);
    if (!keys)
        return error_no_memory(&call->error);
    int rc = scan_terms_for_table(store, table, terms, false, &keys->terms, call);
    keys->terms.request.scan.selection.detail = DETAIL_FIRST;
    if (rc == 0)
        rc = scanner_open(store, table, &keys->terms.request, &keys->scanner, call);
    if (rc < 0)
        selected_keys_close(keys);
    else
        *out = keys;
    return rc;
}

int selected_keys_next(struct selected_keys *keys, struct slice *key, struct call *call)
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

void selected_keys_close(struct selected_keys *keys)
{
    if (!keys)
        return;
    scanner_close(keys->scanner);
    scan_terms_free(&keys->terms);
    free(keys);
}
