#include "engine/lsm/read/read.h"
#include "engine/lsm/read/selector.h"
#include "engine/lsm/state/ops.h"

/* An epoch holds back the freeing of memory, so a long list of keys is read in several epochs. */
#define KEYS_PER_EPOCH 64
#define RELEASE_BYTES MIB

/* A call that may not wait fails once it has read this much. A single value is always read. */
#define NONBLOCKING_BYTES (8 * MIB)

static int grow_sink(struct cell_sink *sink, struct error *err)
{
    if (sink->count < sink->capacity)
        return 0;
    sink->capacity = MAX(4 * sink->capacity, 2);
    struct cell *cells = arena_alloc(sink->arena, sink->capacity * sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    for (size_t i = 0; i < sink->count; i++)
        cells[i] = sink->cells[i];
    sink->cells = cells;
    return 0;
}

static int read_family(const struct table_view *view, struct selector *selector, struct slice key,
                       uint64_t hash, struct cell_sink *sink, size_t arena_limit, struct error *err)
{
    const struct lookup lookup = {
        .view = view,
        .family = selector->family,
        .row = key,
        .row_hash = hash,
        .qualifier = selector->qualifier_count == 1 ? selector->qualifiers : NULL,
        .newest_only = selector->selection->versions <= 1 && !selector->selection->timed,
    };
    struct merge merge;
    int rc = lookup_open(&lookup, &merge, err);
    while (rc == 0 && merge.has_row) {
        sink->bytes = 0;
        rc = sink->arena->bytes > arena_limit
                 ? error_because(err, -EAGAIN, REASON_TOO_MUCH_WORK, "the read would take long")
                 : grow_sink(sink, err);
        if (rc == 0)
            rc = selector_read_row(selector, &merge, sink, err);
        if (rc == 0)
            merge_release(&merge);
    }
    merge_close(&merge);
    return MIN(rc, 0);
}

static int read_row(const struct table_view *view, const struct selection *selection, struct row *row,
                    struct cell_sink *sink, size_t arena_limit, struct error *err)
{
    const struct table *table = view->table;
    const uint64_t hash = key_hash(row->key);
    sink->count = sink->capacity = 0;
    for (size_t i = 0; i < table->family_count && !(selection->detail == DETAIL_FIRST && sink->count > 0);
         i++) {
        struct selector selector;
        const int rc = selector_init(&selector, selection, &table->families[i], sink->arena)
                           ? read_family(view, &selector, row->key, hash, sink, arena_limit, err)
                           : arena_check(sink->arena, err);
        if (rc < 0)
            return rc;
    }
    row->cells = sink->cells;
    row->count = sink->count;
    return 0;
}

static int present_view(struct lsm *lsm, const char *name, struct table_view *out, struct error *err)
{
    struct table *table;
    int rc = catalog_need_table(lsm_catalog(lsm), name, &table, err);
    if (rc == 0)
        rc = table_check_readable(table, err);
    if (rc == 0)
        *out = table_view_now(lsm, table);
    return rc;
}

static int read_rows(struct lsm *lsm, const struct table_view *view, const struct selection *selection,
                     struct row *rows, size_t count, struct arena *arena, size_t arena_limit,
                     int64_t *valid_ms, struct error *err)
{
    int rc = selection_check_families(selection, view->table, err);
    struct cell_sink sink = {.byte_limit = RELEASE_BYTES, .arena = arena, .copy = true, .valid_until = NEVER};
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = read_row(view, selection, &rows[i], &sink, arena_limit, err);
    *valid_ms = MIN(*valid_ms, validity_ms(lsm, sink.valid_until));
    return rc;
}

int lsm_get_at(struct lsm *lsm, const char *table, const struct table_view *at, size_t count,
               const struct selection *selection, struct arena *arena, struct row *rows, int64_t *valid_ms,
               struct call *call)
{
    const bool one_value = count == 1 && selection_is_one_column(selection) && selection->versions <= 1;
    const size_t arena_limit = call->no_wait && !one_value ? arena->bytes + NONBLOCKING_BYTES : SIZE_MAX;
    for (size_t done = 0;; done += KEYS_PER_EPOCH) {
        const struct epoch_pass pass = epoch_enter(&lsm->epoch);
        struct table_view present;
        int rc = at ? 0 : present_view(lsm, table, &present, &call->error);
        if (rc == 0)
            rc = read_rows(lsm, at ? at : &present, selection, rows + done, MIN(count - done, KEYS_PER_EPOCH),
                           arena, arena_limit, valid_ms, &call->error);
        epoch_leave(pass);
        if (rc < 0 || count - done <= KEYS_PER_EPOCH)
            return rc;
        rc = call_check_cancelled(call);
        if (rc < 0)
            return rc;
    }
}

int lsm_get(struct store *store, const char *table, UNUSED const struct slice *keys, size_t count,
            const struct selection *selection, struct arena *arena, struct row *rows, int64_t *valid_ms,
            struct call *call)
{
    return lsm_get_at(lsm_of(store), table, NULL, count, selection, arena, rows, valid_ms, call);
}
