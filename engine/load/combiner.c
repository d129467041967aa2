#include "engine/load/combiner.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/escape.h"

#define PART_BYTES (256 * KIB)

struct pending_cell {
    struct cell cell;
    uint64_t position;
};

/* ---- Passing rows on ---- */

/* Passes `combiner->cells` to `take`. The row is cut after each spilled value, so only one is in memory. */
static int pass_on(struct combiner *combiner, bool row_goes_on, struct call *call)
{
    struct cell *cells = BUFFER_ITEMS(&combiner->cells, struct cell);
    const size_t count = BUFFER_COUNT(&combiner->cells, struct cell);
    const struct load *load = combiner->load;
    const struct slice key = packed_key(combiner->held.data);
    int rc = buffer_check(&combiner->cells, &call->error);
    size_t first = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        if (!load->timestamped && load->ttl_ms > 0)
            cells[i].expires = load->ttl_ms;
        if (!value_is_spilled(cells[i].value))
            continue;
        rc = packing_read_spilled(combiner->packing, cells[i].value, 0, SIZE_MAX, &combiner->long_value,
                                  &call->error);
        cells[i].value = buffer_slice(&combiner->long_value);
        if (rc == 0)
            rc = combiner->take(combiner->context, &(struct row){key, cells + first, i + 1 - first, true},
                                call);
        first = i + 1;
    }
    if (rc == 0)
        rc = combiner->take(
            combiner->context,
            &(struct row){key, first < count ? cells + first : NULL, count - first, row_goes_on}, call);
    combiner->rows += count > 0 && !combiner->row_counted;
    combiner->row_counted = row_goes_on && (combiner->row_counted || count > 0);
    buffer_clear(&combiner->cells);
    if (rc < 0 && rc != -EINTR)
        return error_prefix(&call->error, "line %" PRIu64,
                            position_line(packed_position(combiner->held.data)));
    return rc < 0 ? rc : call_check_cancelled(call);
}

/* Passes on the held line when no other line has its key, which is the usual case. */
static int pass_on_held(struct combiner *combiner, struct call *call)
{
    for (struct slice rest = packed_cells(combiner->held.data); rest.len > 0;) {
        struct cell *cell = buffer_push(&combiner->cells, sizeof *cell);
        if (!cell)
            return error_no_memory(&call->error);
        packing_unpack_cell(combiner->packing, &rest, cell);
    }
    return pass_on(combiner, false, call);
}

/* ---- Lines that share a key ---- */

/* Returns 1 if the values are equal, and 0 if they differ. */
static int values_equal(const struct packing *packing, struct slice a, struct slice b, struct error *err)
{
    if (a.len != b.len || !value_is_spilled(a))
        return slice_equal(a, b);
    struct buffer part_of_a = {0};
    struct buffer part_of_b = {0};
    int rc = 1;
    for (size_t from = 0; rc > 0 && from < a.len; from += PART_BYTES) {
        rc = packing_read_spilled(packing, a, from, PART_BYTES, &part_of_a, err);
        if (rc == 0)
            rc = packing_read_spilled(packing, b, from, PART_BYTES, &part_of_b, err);
        if (rc == 0)
            rc = slice_equal(buffer_slice(&part_of_a), buffer_slice(&part_of_b));
    }
    buffer_free(&part_of_a);
    buffer_free(&part_of_b);
    return rc;
}

static int check_repeat(const struct combiner *combiner, const struct pending_cell *earlier,
                        const struct pending_cell *later, struct error *err)
{
    if (!combiner->load->refuses_conflicts)
        return 0;
    const int equal = values_equal(combiner->packing, earlier->cell.value, later->cell.value, err);
    if (equal != 0)
        return MIN(equal, 0);
    const uint64_t line = position_line(later->position);
    error_describe(err, -EEXIST, REASON_REPEATED_KEY,
                   "the key %s repeats, with another %s:%s than on line %" PRIu64,
                   SHOWN(packed_key(combiner->held.data)), SHOWN(later->cell.family),
                   SHOWN(later->cell.qualifier), position_line(earlier->position));
    return error_prefix(err, "line %" PRIu64, line);
}

static int pending_order(const void *first, const void *second)
{
    const struct pending_cell *a = first;
    const struct pending_cell *b = second;
    const int order = cell_compare_version(&a->cell, &b->cell);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

/* Sorts the pending cells. Of cells with the same column and timestamp, only the latest line's is kept. */
static int drop_repeats(struct combiner *combiner, struct error *err)
{
    struct pending_cell *cells = BUFFER_ITEMS(&combiner->pending, struct pending_cell);
    const size_t count = BUFFER_COUNT(&combiner->pending, struct pending_cell);
    size_t kept = MIN(count, 1);
    while (kept < count && cell_compare_version(&cells[kept - 1].cell, &cells[kept].cell) < 0)
        kept++;
    if (kept == count)
        return 0;
    qsort(cells, count, sizeof *cells, pending_order);
    kept = 1;
    for (size_t i = 1; i < count; i++) {
        const bool repeats = cell_compare_version(&cells[kept - 1].cell, &cells[i].cell) == 0;
        const int rc = repeats ? check_repeat(combiner, &cells[kept - 1], &cells[i], err) : 0;
        if (rc < 0)
            return rc;
        kept += !repeats;
        cells[kept - 1] = cells[i];
    }
    combiner->pending.len = kept * sizeof *cells;
    return 0;
}

static size_t pending_size(const struct combiner *combiner)
{
    return combiner->pending.len + combiner->pending_bytes.bytes;
}

/* Moves the pending cells into a new arena, to free the bytes of cells that were dropped or passed on. */
static int repack_pending(struct combiner *combiner, struct error *err)
{
    struct arena arena = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&combiner->pending, struct pending_cell); i++) {
        struct cell *cell = &BUFFER_ITEMS(&combiner->pending, struct pending_cell)[i].cell;
        const size_t stored = value_is_spilled(cell->value) ? sizeof(uint64_t) : cell->value.len;
        cell->family = arena_copy(&arena, cell->family);
        cell->qualifier = arena_copy(&arena, cell->qualifier);
        cell->value.data = arena_copy(&arena, slice_head(cell->value, stored)).data;
    }
    arena_free(&combiner->pending_bytes);
    combiner->pending_bytes = arena;
    return arena_check(&arena, err);
}

/* Passes on the pending cells that no later line can replace, which are those before `next`. `next` is the
 * first cell of the next line with this key, or NULL if there is no such line. */
static int pass_on_pending(struct combiner *combiner, const struct cell *next, struct call *call)
{
    int rc = drop_repeats(combiner, &call->error);
    const struct pending_cell *cells = BUFFER_ITEMS(&combiner->pending, struct pending_cell);
    const size_t count = BUFFER_COUNT(&combiner->pending, struct pending_cell);
    size_t final_count = 0;
    for (; final_count < count && (!next || cell_compare_version(&cells[final_count].cell, next) < 0);
         final_count++)
        buffer_add(&combiner->cells, slice_at(&cells[final_count].cell, sizeof(struct cell)));
    if (rc == 0)
        rc = pass_on(combiner, next != NULL, call);
    buffer_consume(&combiner->pending, final_count * sizeof *cells);
    if (rc == 0 && next)
        rc = repack_pending(combiner, &call->error);
    else
        arena_reset(&combiner->pending_bytes);
    combiner->kept_size = pending_size(combiner);
    return rc;
}

static int make_held_pending(struct combiner *combiner, struct error *err)
{
    const uint64_t position = packed_position(combiner->held.data);
    struct slice rest = arena_copy(&combiner->pending_bytes, packed_cells(combiner->held.data));
    while (rest.len > 0) {
        struct pending_cell *pending = buffer_push(&combiner->pending, sizeof *pending);
        if (!pending)
            return error_no_memory(err);
        pending->position = position;
        packing_unpack_cell(combiner->packing, &rest, &pending->cell);
    }
    return arena_check(&combiner->pending_bytes, err);
}

static int continue_row(struct combiner *combiner, const uint8_t *packed, struct call *call)
{
    const int rc = make_held_pending(combiner, &call->error);
    struct slice cells = packed_cells(packed);
    if (rc < 0 || cells.len == 0 || pending_size(combiner) < 2 * combiner->kept_size + PART_BYTES)
        return rc;
    struct cell next;
    packing_unpack_cell(combiner->packing, &cells, &next);
    return pass_on_pending(combiner, &next, call);
}

/* ---- The interface ---- */

int combiner_finish(struct combiner *combiner, struct call *call)
{
    if (combiner->held.len == 0)
        return 0;
    if (combiner->pending.len == 0)
        return pass_on_held(combiner, call);
    const int rc = make_held_pending(combiner, &call->error);
    return rc < 0 ? rc : pass_on_pending(combiner, NULL, call);
}

int combiner_add(void *context, const uint8_t *packed, struct call *call)
{
    struct combiner *combiner = context;
    const bool same_key =
        combiner->held.len > 0 && slice_equal(packed_key(combiner->held.data), packed_key(packed));
    const int rc = same_key ? continue_row(combiner, packed, call) : combiner_finish(combiner, call);
    buffer_set(&combiner->held, slice_at(packed, packed_size(packed)));
    return rc < 0 ? rc : buffer_check(&combiner->held, &call->error);
}

void combiner_reset(struct combiner *combiner)
{
    buffer_free(&combiner->held);
    buffer_free(&combiner->pending);
    arena_free(&combiner->pending_bytes);
    buffer_free(&combiner->cells);
    buffer_free(&combiner->long_value);
    combiner->rows = combiner->kept_size = 0;
    combiner->row_counted = false;
}
