#include "engine/hbase/read/row_assembler.h"

#include <xxhash.h>

#include "engine/base/escape.h"

#define HELD_BYTES_MAX (4 * MIB) /* A row that is wider than this is returned in parts. */

/* This is the state of the batch that is being made. */
struct batch_state {
    const struct scan_reply *reply;
    struct row *row; /* This is the last row, which may still grow. */
    struct row_progress progress;
    struct cell last;
    struct slice row_cells; /* The rest of the block from the start of `row`, if `row` begins in it. */
    bool may_stay_open;     /* `row` is the only row so far, and the reply ends within a row. */
    uint64_t digest;        /* This sums the hashes of the new cells while `may_stay_open` holds. */
    struct family_usage usage;
};

static bool was_received(const struct wide_row *wide, const struct key_value *pair)
{
    const int order = cell_compare_column(&pair->cell, &wide->last);
    return slice_equal(pair->row, wide->key) &&
           (order < 0 || (order == 0 && pair->cell.timestamp >= wide->last.timestamp));
}

static uint64_t cell_hash(const struct cell *cell)
{
    uint64_t hash = XXH3_64bits_withSeed(cell->family.data, cell->family.len, (uint64_t)cell->timestamp);
    hash = XXH3_64bits_withSeed(cell->qualifier.data, cell->qualifier.len, hash);
    return XXH3_64bits_withSeed(cell->value.data, cell->value.len, hash);
}

static int check_unchanged(const struct wide_row *wide, struct error *err)
{
    if (!wide->open || wide->owed == 0)
        return 0;
    return error_set(err, -EIO,
                     "the scan lost its place in the wide row %s, which changed meanwhile; scan again",
                     SHOWN(wide->key));
}

static bool begin_row(struct row_assembler *assembler, struct batch_state *state, struct slice key)
{
    state->may_stay_open = !state->row && state->reply->unfinished;
    state->row = buffer_push(&assembler->rows, sizeof *state->row);
    if (state->row)
        *state->row = (struct row){.key = key};
    state->progress = (struct row_progress){0};
    return state->row;
}

static int add_block(struct row_assembler *assembler, struct batch_state *state, struct slice block,
                     struct error *err)
{
    state->row_cells = slice_at(NULL, 0);
    while (block.len > 0) {
        const struct slice from = block;
        struct key_value pair;
        const int rc = key_value_take(&block, &pair, err);
        if (rc < 0)
            return rc;
        if (assembler->wide.open && was_received(&assembler->wide, &pair)) {
            assembler->wide.owed -= cell_hash(&pair.cell);
            continue;
        }
        if (check_unchanged(&assembler->wide, err) < 0)
            return err->code;
        if (!state->row || !slice_equal(pair.row, state->row->key)) {
            if (!begin_row(assembler, state, pair.row))
                return error_no_memory(err);
            state->row_cells = from;
        }
        if (state->may_stay_open)
            state->digest += cell_hash(&pair.cell);
        if ((!state->reply->whole_families || family_usage_add(&state->usage, assembler->plan, &pair)) &&
            read_plan_selects(assembler->plan, &state->progress, &pair.cell)) {
            buffer_add(&assembler->cells, slice_at(&pair.cell, sizeof pair.cell));
            state->row->count++;
        }
        if (block.len == 0)
            state->last = pair.cell;
    }
    return buffer_check(&assembler->cells, err);
}

static struct cell key_copy(struct cell cell, struct arena *arena)
{
    cell.value.data = NULL;
    return cell_copy(&cell, arena);
}

static int leave_open(struct row_assembler *assembler, const struct batch_state *state, struct error *err)
{
    /* A wide row must not be read by family: its digest would include cells that a later scanner of named
     * columns never returns. */
    if (state->reply->whole_families) {
        assembler->wasteful = true;
        buffer_clear(&assembler->rows);
        return 0;
    }
    const struct wide_row *before = &assembler->wide;
    struct wide_row wide = {.open = true,
                            .progress = state->progress,
                            .digest = (before->open ? before->digest : 0) + state->digest,
                            .owed = before->open ? before->owed : 0};
    wide.key = arena_copy(&wide.arena, state->row->key);
    wide.last = key_copy(state->last, &wide.arena);
    wide.progress.last = key_copy(state->progress.last, &wide.arena);
    arena_free(&assembler->wide.arena);
    assembler->wide = wide;
    state->row->partial = true;
    return arena_check(&wide.arena, err);
}

/* Makes rows of the held cells and those of the reply. An unfinished last row is held back. If it is the only
 * row, it is too wide for that, and is returned in parts. */
static int assemble(struct row_assembler *assembler, const struct scan_reply *reply, struct error *err)
{
    const struct buffer spare = assembler->released;
    assembler->released = assembler->held;
    assembler->held = spare;
    buffer_clear(&assembler->held);

    struct batch_state state = {.reply = reply};
    if (assembler->wide.open) {
        if (!begin_row(assembler, &state, arena_copy(&assembler->arena, assembler->wide.key)))
            return error_no_memory(err);
        state.progress = assembler->wide.progress;
        state.last = assembler->wide.last;
    }
    int rc = add_block(assembler, &state, buffer_slice(&assembler->released), err);
    if (rc == 0)
        rc = add_block(assembler, &state, reply->cells, err);
    if (rc < 0 || !state.row)
        return rc;
    if (reply->unfinished && !state.row_cells.data)
        return leave_open(assembler, &state, err);
    if (check_unchanged(&assembler->wide, err) < 0)
        return err->code;
    if (reply->unfinished) {
        buffer_add(&assembler->held, state.row_cells);
        assembler->rows.len -= sizeof *state.row;
    }
    assembler->wide.open = false;
    assembler->wasteful = family_usage_is_wasteful(&state.usage);
    if (assembler->rows.len > 0)
        assembler->passed = (reply->unfinished ? state.row - 1 : state.row)->key;
    return buffer_check(&assembler->held, err);
}

/* Points each row at its cells. Drops rows without cells, except the last part of a wide row. */
static void attach_cells(struct row_assembler *assembler, bool continued)
{
    struct row *rows = BUFFER_ITEMS(&assembler->rows, struct row);
    size_t kept = 0;
    size_t cells = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&assembler->rows, struct row); i++) {
        const struct row row = rows[i];
        if (row.count > 0 || (i == 0 && continued && !row.partial)) {
            rows[kept] = row;
            rows[kept++].cells = row.count > 0 ? BUFFER_ITEMS(&assembler->cells, struct cell) + cells : NULL;
        }
        cells += row.count;
    }
    assembler->rows.len = kept * sizeof *rows;
}

/* Returns true if the two blocks begin in the same row. */
static bool same_row(struct slice block, struct slice other)
{
    struct error ignored; /* Damage is reported later, when the cells are decoded. */
    struct key_value pairs[2];
    return key_value_take(&block, &pairs[0], &ignored) == 0 &&
           key_value_take(&other, &pairs[1], &ignored) == 0 && slice_equal(pairs[0].row, pairs[1].row);
}

static bool only_adds_to_held(const struct row_assembler *assembler, const struct scan_reply *reply)
{
    const struct slice held = buffer_slice(&assembler->held);
    return reply->unfinished && reply->one_row && !reply->whole_families && !assembler->wide.open &&
           held.len + reply->cells.len < HELD_BYTES_MAX && (held.len == 0 || same_row(held, reply->cells));
}

void row_assembler_begin_batch(struct row_assembler *assembler)
{
    arena_reset(&assembler->arena);
    buffer_clear(&assembler->rows);
    buffer_clear(&assembler->cells);
    assembler->passed = slice_of("");
    assembler->wasteful = false;
}

int row_assembler_add(struct row_assembler *assembler, const struct scan_reply *reply, struct error *err)
{
    if (only_adds_to_held(assembler, reply)) {
        buffer_add(&assembler->held, reply->cells);
        return buffer_check(&assembler->held, err);
    }
    const bool continued =
        assembler->wide.open && (assembler->wide.progress.taken_any || !assembler->plan->drops_cells);
    const int rc = assemble(assembler, reply, err);
    if (rc == 0)
        attach_cells(assembler, continued);
    return rc;
}

void row_assembler_rewind(struct row_assembler *assembler)
{
    buffer_clear(&assembler->held);
    assembler->wide.owed = assembler->wide.digest;
}

void row_assembler_free(struct row_assembler *assembler)
{
    arena_free(&assembler->wide.arena);
    arena_free(&assembler->arena);
    buffer_free(&assembler->held);
    buffer_free(&assembler->released);
    buffer_free(&assembler->rows);
    buffer_free(&assembler->cells);
}
