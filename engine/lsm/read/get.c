#include "engine/filter/plan.h"
#include "engine/lsm/read/read.h"
#include "engine/lsm/read/select_cells.h"
#include "engine/lsm/state/ops.h"

/* An epoch holds back the freeing of memory, so a long list of keys is read in several. */
#define KEYS_PER_EPOCH 64
#define RELEASE_BYTES MIB

/* To gather more is to work for long, which a call may forbid. One value is always read. */
#define BRIEF_BYTES (8 * MIB)

static int make_room_for_cell(struct basket *basket, struct error *err)
{
    if (basket->count < basket->capacity)
        return 0;
    basket->capacity = MAX(4 * basket->capacity, 2);
    struct cell *cells = arena_alloc(basket->arena, basket->capacity * sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    for (size_t i = 0; i < basket->count; i++)
        cells[i] = basket->cells[i];
    basket->cells = cells;
    return 0;
}

static int read_family(const struct moment *moment, struct gather *gather, struct slice key, uint64_t hash,
                       struct basket *basket, size_t arena_limit, struct error *err)
{
    const struct lookup lookup = {
        .moment = moment,
        .family = gather->family,
        .row = key,
        .row_hash = hash,
        .qualifier = gather->qualifier_count == 1 ? gather->qualifiers : NULL,
        .newest_only = gather->selection->versions <= 1 && !gather->selection->timed,
    };
    struct merge merge;
    int rc = lookup_open(&lookup, &merge, err);
    while (rc == 0 && merge.has_row) {
        basket->bytes = 0;
        rc = basket->arena->bytes > arena_limit
                 ? error_because(err, -EAGAIN, REASON_TOO_MUCH_WORK, "the read would take long")
                 : make_room_for_cell(basket, err);
        if (rc == 0)
            rc = gather_row(gather, &merge, basket, err);
        if (rc == 0)
            merge_release(&merge);
    }
    merge_close(&merge);
    return MIN(rc, 0);
}

static int read_row(const struct moment *moment, const struct selection *selection, struct row *row,
                    struct basket *basket, size_t arena_limit, struct error *err)
{
    const struct table *table = moment->table;
    const uint64_t hash = key_hash(row->key);
    basket->count = basket->capacity = 0;
    for (size_t i = 0; i < table->family_count && !(selection->detail == DETAIL_FIRST && basket->count > 0);
         i++) {
        struct gather gather;
        const int rc = gather_init(&gather, selection, &table->families[i], basket->arena)
                           ? read_family(moment, &gather, row->key, hash, basket, arena_limit, err)
                           : arena_check(basket->arena, err);
        if (rc < 0)
            return rc;
    }
    row->cells = basket->cells;
    row->count = basket->count;
    return 0;
}

static int present_moment(struct lsm *lsm, const char *name, struct moment *out, struct error *err)
{
    struct table *table;
    int rc = catalog_need_table(lsm_catalog(lsm), name, &table, err);
    if (rc == 0)
        rc = table_check_readable(table, err);
    if (rc == 0)
        *out = moment_of(lsm, table);
    return rc;
}

static int read_rows(struct lsm *lsm, const struct moment *moment, const struct selection *selection,
                     struct row *rows, size_t count, struct arena *arena, size_t arena_limit,
                     int64_t *valid_ms, struct error *err)
{
    int rc = selection_check_families(selection, moment->table, err);
    struct basket basket = {.byte_limit = RELEASE_BYTES, .arena = arena, .copy = true, .valid_until = NEVER};
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = read_row(moment, selection, &rows[i], &basket, arena_limit, err);
    *valid_ms = MIN(*valid_ms, validity_ms(lsm, basket.valid_until));
    return rc;
}

int lsm_get_at(struct lsm *lsm, const char *table, const struct moment *at, size_t count,
               const struct selection *selection, struct arena *arena, struct row *rows, int64_t *valid_ms,
               struct call *call)
{
    const bool one_value = count == 1 && selection_is_one_column(selection) && selection->versions <= 1;
    const size_t arena_limit = call->no_wait && !one_value ? arena->bytes + BRIEF_BYTES : SIZE_MAX;
    for (size_t done = 0;; done += KEYS_PER_EPOCH) {
        const struct epoch_pass pass = epoch_enter(&lsm->epoch);
        struct moment present;
        int rc = at ? 0 : present_moment(lsm, table, &present, &call->error);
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
