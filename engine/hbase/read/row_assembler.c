#include "engine/hbase/read/row_assembler.h"

#include <xxhash.h>

#include "engine/base/escape.h"

#define HELD_BYTES_MAX (4 * MIB) /* of one row; a wider one is handed on in parts */

/* Where the making of a batch has got to. */
struct progress {
    const struct delivery *delivery;
    struct row *row; /* the last, which may still grow */
    struct sieve sieve;
    struct cell last;
    struct slice row_cells; /* the rest of the block from where that row begins, if it does in this block */
    bool may_stay_open;     /* that row is the only one so far, and the reply ends within a row */
    uint64_t digest;        /* of the new cells, for as long as that holds */
    struct tally tally;
};

static bool was_received(const struct open_row *wide, const struct key_value *pair)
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

static int check_unchanged(const struct open_row *wide, struct error *err)
{
    if (!wide->open || wide->owed == 0)
        return 0;
    return error_set(err, -EIO,
                     "the scan lost its place in the wide row %s, which changed meanwhile; scan again",
                     SHOWN(wide->key));
}

static bool begin_row(struct assembly *assembly, struct progress *state, struct slice key)
{
    state->may_stay_open = !state->row && state->delivery->unfinished;
    state->row = buffer_push(&assembly->rows, sizeof *state->row);
    if (state->row)
        *state->row = (struct row){.key = key};
    state->sieve = (struct sieve){0};
    return state->row;
}

static int add_block(struct assembly *assembly, struct progress *state, struct slice block, struct error *err)
{
    state->row_cells = slice_at(NULL, 0);
    while (block.len > 0) {
        const struct slice from = block;
        struct key_value pair;
        const int rc = key_value_take(&block, &pair, err);
        if (rc < 0)
            return rc;
        if (assembly->wide.open && was_received(&assembly->wide, &pair)) {
            assembly->wide.owed -= cell_hash(&pair.cell);
            continue;
        }
        if (check_unchanged(&assembly->wide, err) < 0)
            return err->code;
        if (!state->row || !slice_equal(pair.row, state->row->key)) {
            if (!begin_row(assembly, state, pair.row))
                return error_no_memory(err);
            state->row_cells = from;
        }
        if (state->may_stay_open)
            state->digest += cell_hash(&pair.cell);
        if ((!state->delivery->whole_families || tally_takes(&state->tally, assembly->reading, &pair)) &&
            reading_takes(assembly->reading, &state->sieve, &pair.cell)) {
            buffer_add(&assembly->cells, slice_at(&pair.cell, sizeof pair.cell));
            state->row->count++;
        }
        if (block.len == 0)
            state->last = pair.cell;
    }
    return buffer_check(&assembly->cells, err);
}

static struct cell key_copy(struct cell cell, struct arena *arena)
{
    cell.value.data = NULL;
    return cell_copy(&cell, arena);
}

static int leave_open(struct assembly *assembly, const struct progress *state, struct error *err)
{
    /* The digest would count cells that a scanner of named columns never shows again. */
    if (state->delivery->whole_families) {
        assembly->wasteful = true;
        buffer_clear(&assembly->rows);
        return 0;
    }
    const struct open_row *before = &assembly->wide;
    struct open_row wide = {.open = true,
                            .sieve = state->sieve,
                            .digest = (before->open ? before->digest : 0) + state->digest,
                            .owed = before->open ? before->owed : 0};
    wide.key = arena_copy(&wide.arena, state->row->key);
    wide.last = key_copy(state->last, &wide.arena);
    wide.sieve.last = key_copy(state->sieve.last, &wide.arena);
    arena_free(&assembly->wide.arena);
    assembly->wide = wide;
    state->row->partial = true;
    return arena_check(&wide.arena, err);
}

/* Makes rows of what was held and of what came. If the last is unfinished it is held back, unless it is the
 * only one, and so too wide for that. */
static int assemble(struct assembly *assembly, const struct delivery *delivery, struct error *err)
{
    const struct buffer spare = assembly->released;
    assembly->released = assembly->held;
    assembly->held = spare;
    buffer_clear(&assembly->held);

    struct progress state = {.delivery = delivery};
    if (assembly->wide.open) {
        if (!begin_row(assembly, &state, arena_copy(&assembly->arena, assembly->wide.key)))
            return error_no_memory(err);
        state.sieve = assembly->wide.sieve;
        state.last = assembly->wide.last;
    }
    int rc = add_block(assembly, &state, buffer_slice(&assembly->released), err);
    if (rc == 0)
        rc = add_block(assembly, &state, delivery->cells, err);
    if (rc < 0 || !state.row)
        return rc;
    if (delivery->unfinished && !state.row_cells.data)
        return leave_open(assembly, &state, err);
    if (check_unchanged(&assembly->wide, err) < 0)
        return err->code;
    if (delivery->unfinished) {
        buffer_add(&assembly->held, state.row_cells);
        assembly->rows.len -= sizeof *state.row;
    }
    assembly->wide.open = false;
    assembly->wasteful = tally_is_wasteful(&state.tally);
    if (assembly->rows.len > 0)
        assembly->passed = (delivery->unfinished ? state.row - 1 : state.row)->key;
    return buffer_check(&assembly->held, err);
}

/* Gives each row its cells, and drops those that have none, unless they end a row begun earlier. */
static void settle_rows(struct assembly *assembly, bool continued)
{
    struct row *rows = BUFFER_ITEMS(&assembly->rows, struct row);
    size_t kept = 0;
    size_t cells = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&assembly->rows, struct row); i++) {
        const struct row row = rows[i];
        if (row.count > 0 || (i == 0 && continued && !row.partial)) {
            rows[kept] = row;
            rows[kept++].cells = row.count > 0 ? BUFFER_ITEMS(&assembly->cells, struct cell) + cells : NULL;
        }
        cells += row.count;
    }
    assembly->rows.len = kept * sizeof *rows;
}

/* Whether two blocks begin in one row. */
static bool same_row(struct slice block, struct slice other)
{
    struct error ignored; /* damage is found again when the cells are taken */
    struct key_value pairs[2];
    return key_value_take(&block, &pairs[0], &ignored) == 0 &&
           key_value_take(&other, &pairs[1], &ignored) == 0 && slice_equal(pairs[0].row, pairs[1].row);
}

static bool only_adds_to_held(const struct assembly *assembly, const struct delivery *delivery)
{
    const struct slice held = buffer_slice(&assembly->held);
    return delivery->unfinished && delivery->one_row && !delivery->whole_families && !assembly->wide.open &&
           held.len + delivery->cells.len < HELD_BYTES_MAX &&
           (held.len == 0 || same_row(held, delivery->cells));
}

void assembly_begin_batch(struct assembly *assembly)
{
    arena_reset(&assembly->arena);
    buffer_clear(&assembly->rows);
    buffer_clear(&assembly->cells);
    assembly->passed = slice_of("");
    assembly->wasteful = false;
}

int assembly_add(struct assembly *assembly, const struct delivery *delivery, struct error *err)
{
    if (only_adds_to_held(assembly, delivery)) {
        buffer_add(&assembly->held, delivery->cells);
        return buffer_check(&assembly->held, err);
    }
    const bool continued =
        assembly->wide.open && (assembly->wide.sieve.taken_any || !assembly->reading->sifts);
    const int rc = assemble(assembly, delivery, err);
    if (rc == 0)
        settle_rows(assembly, continued);
    return rc;
}

void assembly_rewind(struct assembly *assembly)
{
    buffer_clear(&assembly->held);
    assembly->wide.owed = assembly->wide.digest;
}

void assembly_free(struct assembly *assembly)
{
    arena_free(&assembly->wide.arena);
    arena_free(&assembly->arena);
    buffer_free(&assembly->held);
    buffer_free(&assembly->released);
    buffer_free(&assembly->rows);
    buffer_free(&assembly->cells);
}
