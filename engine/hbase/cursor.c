/* A scan, region by region. The cursor itself knows which keys are left, so whatever befalls a server's
 * scanner, a new one goes on from there, and no row is lost or repeated. */
#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#include "engine/base/escape.h"
#include "engine/hbase/cluster.h"
#include "engine/hbase/connection.h"
#include "engine/hbase/reading.h"
#include "engine/hbase/regions.h"

#define FIRST_ROWS 128
#define ROWS_MAX 65536
#define REPLY_BYTES (2 * MIB)
#define HELD_BYTES_MAX (4 * MIB) /* of one row; a wider one is handed on in parts */

/* A scanner on a server. It covers the keys that were left in one region. */
struct remote_scanner {
    bool open;
    struct arena arena;
    struct region region;
    struct key_range range;
    uint64_t id;
    uint64_t sequence;
    struct exchange exchanges[2]; /* the next reply arrives while the last is being read */
    unsigned awaited;
};

/* A row of which parts were handed on. */
struct open_row {
    bool open;
    struct arena arena;
    struct slice key;
    struct cell last; /* received, whether or not it was selected */
    struct sieve sieve;
    uint64_t digest; /* the sum of the hashes of the cells received */
    uint64_t owed;   /* of those that a new scanner has yet to show again */
};

struct cluster_cursor {
    struct cursor base;
    struct cluster *cluster;
    struct arena arena; /* of the fields down to the blank line */
    const char *table;
    struct key_range range;
    bool reversed;
    uint32_t first_rows;
    struct reading reading;
    struct rows scratch;

    struct buffer start; /* with `stop`, the keys that are left */
    struct buffer stop;
    bool done;
    size_t scratch_done; /* rows, in the scan's direction */
    uint32_t rows_wanted;
    struct remote_scanner scanner;
    struct buffer held; /* the cells of a row whose end has not arrived */
    struct open_row wide;

    struct arena batch_arena; /* all from here on is the last batch */
    struct buffer released;   /* cells that were held */
    struct buffer rows;
    struct buffer cells;
    bool unread;
};

static struct cluster_cursor *cursor_of(struct cursor *base)
{
    return CONTAINER_OF(base, struct cluster_cursor, base);
}

/* ---- What is left ---- */

static struct key_range keys_left(const struct cluster_cursor *cursor)
{
    return (struct key_range){buffer_slice(&cursor->start), buffer_slice(&cursor->stop)};
}

static int check_keys_left(struct cluster_cursor *cursor, struct error *err)
{
    cursor->done |= key_range_is_empty(keys_left(cursor));
    return cursor->start.failed || cursor->stop.failed ? error_no_memory(err) : 0;
}

static void pass_row(struct cluster_cursor *cursor, struct slice key)
{
    buffer_set(cursor->reversed ? &cursor->stop : &cursor->start, key);
    if (!cursor->reversed)
        buffer_add_byte(&cursor->start, 0);
}

static void pass_range(struct cluster_cursor *cursor, struct key_range range)
{
    const struct slice bound = cursor->reversed ? range.start : range.stop;
    buffer_set(cursor->reversed ? &cursor->stop : &cursor->start, bound);
    cursor->done = bound.len == 0;
}

/* No row is longer than the limit, so a bound means the same when it is cut one byte past that. */
static int aim_at(struct cluster_cursor *cursor, struct key_range range, struct error *err)
{
    const size_t longest = meta_key_max(cursor->table) + 1;
    buffer_set(&cursor->start, slice_head(range.start, longest));
    buffer_set(&cursor->stop, slice_head(range.stop, longest));
    cursor->done = !cursor->reading.remote;
    cursor->rows_wanted = cursor->first_rows;
    cursor->wide.open = false;
    cursor->unread = false;
    for (cursor->scratch_done = 0; cursor->scratch_done < cursor->scratch.count; cursor->scratch_done++) {
        const size_t i =
            cursor->reversed ? cursor->scratch.count - 1 - cursor->scratch_done : cursor->scratch_done;
        if (key_range_holds(range, cursor->scratch.rows[i].key))
            break;
    }
    return check_keys_left(cursor, err);
}

/* ---- The server's scanner ---- */

static struct request scan_request(const Pb__ScanRequest *message)
{
    return (struct request){SERVICE_CLIENT, "Scan", &message->base, .reply_type = TYPE_OF(scan_reply)};
}

static void drop_scanner(struct cluster_cursor *cursor)
{
    struct remote_scanner *scanner = &cursor->scanner;
    if (scanner->open) {
        const Pb__ScanRequest message = {MESSAGE(scan_request), .has_scanner = true, .scanner = scanner->id,
                                         .close = true};
        const struct request request = scan_request(&message);
        server_notify(cursor->cluster, &scanner->region.server, &request);
    }
    scanner->open = false;
    exchange_drop(&scanner->exchanges[scanner->awaited]);
    buffer_clear(&cursor->held);
}

static int ask(struct cluster_cursor *cursor, struct job *job, Pb__ScanRequest *message)
{
    struct remote_scanner *scanner = &cursor->scanner;
    message->rows = cursor->rows_wanted;
    message->has_sequence = message->takes_parts = message->takes_heartbeats = true;
    message->sequence = scanner->sequence++;
    const struct request request = scan_request(message);
    return exchange_begin(&scanner->exchanges[scanner->awaited], job, &scanner->region.server, &request);
}

static int ask_for_more(struct cluster_cursor *cursor, struct job *job)
{
    cursor->rows_wanted = MIN(cursor->rows_wanted * 8, ROWS_MAX);
    return ask(cursor, job,
               &(Pb__ScanRequest){MESSAGE(scan_request), .has_scanner = true, .scanner = cursor->scanner.id});
}

static struct slice next_key(const struct cluster_cursor *cursor, enum side *side)
{
    *side = cursor->reversed && !cursor->wide.open ? SIDE_BEFORE : SIDE_AT;
    return cursor->wide.open ? cursor->wide.key
                             : buffer_slice(cursor->reversed ? &cursor->stop : &cursor->start);
}

/* A wide row is read again by itself. HBase may have dropped what an earlier moment held, so it is read as it
 * is now, and must still begin with the parts that were handed on. */
static int open_scanner(struct cluster_cursor *cursor, struct job *job)
{
    struct remote_scanner *scanner = &cursor->scanner;
    struct arena *arena = &scanner->arena;
    enum side side;
    const struct slice key = next_key(cursor, &side);
    arena_reset(arena);
    const int rc = region_find(job, cursor->table, key, side, arena, &scanner->region);
    if (rc < 0)
        return rc;
    const struct key_range range = scanner->range =
        key_range_copy(cursor->wide.open ? (struct key_range){key, key_successor(key, arena)}
                                         : key_range_intersect(keys_left(cursor), scanner->region.range),
                       arena);
    if (arena->failed)
        return error_no_memory(job->err);
    const bool reversed = side == SIDE_BEFORE;
    const Pb__Get *get = &cursor->reading.get;
    Pb__Scan scan = {MESSAGE(scan),
                     .n_columns = get->n_columns,
                     .columns = get->columns,
                     .filter = get->filter,
                     .versions = get->versions,
                     .first = wire_bytes(reversed ? range.stop : range.start),
                     .with_first = !reversed || range.stop.len == 0,
                     .last = wire_bytes(reversed ? range.start : range.stop),
                     .with_last = reversed,
                     .reversed = reversed,
                     .lazy_families = !reversed,
                     .reply_bytes = REPLY_BYTES};
    Pb__RegionName name = region_wire_name(&scanner->region);
    scanner->sequence = 0;
    cursor->wide.owed = cursor->wide.digest;
    return ask(cursor, job, &(Pb__ScanRequest){MESSAGE(scan_request), .region = &name, .scan = &scan});
}

/* Waits for the next reply, of this scanner or of a new one. */
static int receive(struct cluster_cursor *cursor, struct job *job, struct reply *reply)
{
    struct remote_scanner *scanner = &cursor->scanner;
    struct exchange *exchange = &scanner->exchanges[scanner->awaited];
    enum side side;
    const struct slice key = next_key(cursor, &side);
    int rc;
    do {
        rc = exchange->connection ? 0 : scanner->open ? ask_for_more(cursor, job) : open_scanner(cursor, job);
        if (rc == 0)
            rc = exchange_finish(exchange, job, &cursor->batch_arena, reply);
        if (rc < 0 && !exchange->connection)
            drop_scanner(cursor);
    } while (region_retries(job, cursor->table, key, side, &rc));
    if (rc != 0)
        return rc;
    const Pb__ScanReply *message = reply->message;
    assert(message);
    scanner->id = message->scanner;
    scanner->open = message->more && message->more_in_region;
    scanner->awaited ^= 1;
    return 0;
}

/* ---- From cells to rows ---- */

/* Where the making of a batch has got to. */
struct assembly {
    struct row *row; /* the last, which may still grow */
    struct sieve sieve;
    struct cell last;
    struct slice row_cells; /* the rest of the block from where that row begins, if it does in this block */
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

/* Of the block's cells that are new to the row. The block has been read before, so it is sound. */
static uint64_t digest_of(const struct open_row *wide, struct slice block)
{
    struct error ignored;
    uint64_t digest = 0;
    for (struct key_value pair; block.len > 0 && key_value_take(&block, &pair, &ignored) == 0;)
        if (!wide->open || !was_received(wide, &pair))
            digest += cell_hash(&pair.cell);
    return digest;
}

static int check_unchanged(const struct open_row *wide, struct error *err)
{
    if (!wide->open || wide->owed == 0)
        return 0;
    return error_set(err, -EIO,
                     "the scan lost its place in the wide row %s, which changed meanwhile; scan again",
                     SHOWN(wide->key));
}

static bool begin_row(struct cluster_cursor *cursor, struct assembly *state, struct slice key)
{
    state->row = buffer_push(&cursor->rows, sizeof *state->row);
    if (state->row)
        *state->row = (struct row){.key = key};
    state->sieve = (struct sieve){0};
    return state->row;
}

static int add_block(struct cluster_cursor *cursor, struct assembly *state, struct slice block,
                     struct error *err)
{
    state->row_cells = slice_at(NULL, 0);
    while (block.len > 0) {
        const struct slice from = block;
        struct key_value pair;
        const int rc = key_value_take(&block, &pair, err);
        if (rc < 0)
            return rc;
        if (cursor->wide.open && was_received(&cursor->wide, &pair)) {
            cursor->wide.owed -= cell_hash(&pair.cell);
            continue;
        }
        if (check_unchanged(&cursor->wide, err) < 0)
            return err->code;
        if (!state->row || !slice_equal(pair.row, state->row->key)) {
            if (!begin_row(cursor, state, pair.row))
                return error_no_memory(err);
            state->row_cells = from;
        }
        if (reading_takes(&cursor->reading, &state->sieve, &pair.cell)) {
            buffer_add(&cursor->cells, slice_at(&pair.cell, sizeof pair.cell));
            state->row->count++;
        }
        if (block.len == 0)
            state->last = pair.cell;
    }
    return buffer_check(&cursor->cells, err);
}

static struct cell key_copy(struct cell cell, struct arena *arena)
{
    cell.value.data = NULL;
    return cell_copy(&cell, arena);
}

static int leave_open(struct cluster_cursor *cursor, const struct assembly *state, struct slice block,
                      struct error *err)
{
    const struct open_row *before = &cursor->wide;
    struct open_row wide = {.open = true, .sieve = state->sieve, .owed = before->open ? before->owed : 0};
    wide.digest = (before->open ? before->digest : 0) + digest_of(before, buffer_slice(&cursor->released)) +
                  digest_of(before, block);
    wide.key = arena_copy(&wide.arena, state->row->key);
    wide.last = key_copy(state->last, &wide.arena);
    wide.sieve.last = key_copy(state->sieve.last, &wide.arena);
    arena_free(&cursor->wide.arena);
    cursor->wide = wide;
    state->row->partial = true;
    return arena_check(&wide.arena, err);
}

/* Makes rows of what was held and of the block. If the last is unfinished it is held back, unless it is the
 * only one, and so too wide for that. */
static int assemble(struct cluster_cursor *cursor, struct slice block, bool unfinished, struct error *err)
{
    const struct buffer spare = cursor->released;
    cursor->released = cursor->held;
    cursor->held = spare;
    buffer_clear(&cursor->held);

    struct assembly state = {0};
    if (cursor->wide.open) {
        if (!begin_row(cursor, &state, arena_copy(&cursor->batch_arena, cursor->wide.key)))
            return error_no_memory(err);
        state.sieve = cursor->wide.sieve;
        state.last = cursor->wide.last;
    }
    int rc = add_block(cursor, &state, buffer_slice(&cursor->released), err);
    if (rc == 0)
        rc = add_block(cursor, &state, block, err);
    if (rc < 0 || !state.row)
        return rc;
    if (unfinished && !state.row_cells.data)
        return leave_open(cursor, &state, block, err);
    if (check_unchanged(&cursor->wide, err) < 0)
        return err->code;
    if (unfinished) {
        buffer_add(&cursor->held, state.row_cells);
        cursor->rows.len -= sizeof *state.row;
    }
    cursor->wide.open = false;
    if (cursor->rows.len > 0)
        pass_row(cursor, (unfinished ? state.row - 1 : state.row)->key);
    return buffer_check(&cursor->held, err);
}

/* Gives each row its cells, and drops those that have none, unless they end a row begun earlier. */
static void settle_rows(struct cluster_cursor *cursor, bool continued)
{
    struct row *rows = BUFFER_ITEMS(&cursor->rows, struct row);
    size_t kept = 0;
    size_t cells = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&cursor->rows, struct row); i++) {
        const struct row row = rows[i];
        if (row.count > 0 || (i == 0 && continued && !row.partial)) {
            rows[kept] = row;
            rows[kept++].cells = row.count > 0 ? BUFFER_ITEMS(&cursor->cells, struct cell) + cells : NULL;
        }
        cells += row.count;
    }
    cursor->rows.len = kept * sizeof *rows;
}

/* Puts in the scratch files that the scan has now passed. */
static int add_scratch(struct cluster_cursor *cursor, struct error *err)
{
    const struct rows *files = &cursor->scratch;
    const int direction = cursor->reversed ? -1 : 1;
    for (size_t place = 0; cursor->scratch_done < files->count; cursor->scratch_done++) {
        const size_t done = cursor->scratch_done;
        const struct row *extra = &files->rows[cursor->reversed ? files->count - 1 - done : done];
        const size_t count = BUFFER_COUNT(&cursor->rows, struct row);
        struct row *rows = BUFFER_ITEMS(&cursor->rows, struct row);
        while (place < count && direction * slice_compare(rows[place].key, extra->key) < 0)
            place++;
        if (place < count && slice_equal(rows[place].key, extra->key)) {
            scratch_join(&rows[place], extra, &cursor->reading.selection, &cursor->batch_arena);
            continue;
        }
        if ((place == count && !cursor->done) || !buffer_push(&cursor->rows, sizeof *rows))
            break;
        rows = BUFFER_ITEMS(&cursor->rows, struct row);
        memmove(&rows[place + 1], &rows[place], (count - place) * sizeof *rows);
        rows[place] = *extra;
    }
    return cursor->rows.failed ? error_no_memory(err) : arena_check(&cursor->batch_arena, err);
}

/* Whether two blocks begin in one row. */
static bool same_row(struct slice block, struct slice other)
{
    struct error ignored; /* damage is found again when the cells are taken */
    struct key_value pairs[2];
    return key_value_take(&block, &pairs[0], &ignored) == 0 &&
           key_value_take(&other, &pairs[1], &ignored) == 0 && slice_equal(pairs[0].row, pairs[1].row);
}

static int take_reply(struct cluster_cursor *cursor, struct job *job, const struct reply *reply)
{
    const Pb__ScanReply *message = reply->message;
    const struct remote_scanner *scanner = &cursor->scanner;
    const size_t results = message->n_partial;
    if (scanner->open && results == 0)
        return 0; /* a heartbeat */
    const bool unfinished = scanner->open && message->partial[results - 1];
    if (unfinished && results == 1 && cursor->held.len + reply->cells.len < HELD_BYTES_MAX &&
        !cursor->wide.open &&
        (cursor->held.len == 0 || same_row(buffer_slice(&cursor->held), reply->cells))) {
        buffer_add(&cursor->held, reply->cells);
        return buffer_check(&cursor->held, job->err);
    }
    const bool continued = cursor->wide.open && (cursor->wide.sieve.taken_any || !cursor->reading.sifts);
    const int rc = assemble(cursor, reply->cells, unfinished, job->err);
    if (rc < 0)
        return rc;
    settle_rows(cursor, continued);
    if (!scanner->open)
        pass_range(cursor, scanner->range);
    return check_keys_left(cursor, job->err);
}

/* Makes a batch of one reply. It may have no rows. */
static int fill(struct cluster_cursor *cursor, struct job *job)
{
    arena_reset(&cursor->batch_arena);
    buffer_clear(&cursor->rows);
    buffer_clear(&cursor->cells);
    struct reply reply = {0};
    int rc = 0;
    if (!cursor->done && (rc = receive(cursor, job, &reply)) == 0)
        rc = take_reply(cursor, job, &reply);
    if (rc == 0)
        rc = add_scratch(cursor, job->err);
    /* A reader who is past the first batch will probably want more. If asking fails, a new scanner takes
     * over. */
    if (rc == 0 && cursor->scanner.open && cursor->scanner.sequence > 1 && ask_for_more(cursor, job) < 0)
        drop_scanner(cursor);
    return reading_failure(job, cursor->table, &cursor->reading.selection, rc);
}

/* ---- The interface ---- */

static int cursor_take(struct cursor *base, struct rows *batch, struct call *call)
{
    struct cluster_cursor *cursor = cursor_of(base);
    int rc = call_check_cancelled(call);
    while (rc == 0 && !(cursor->unread && (cursor->rows.len > 0 || cursor->done))) {
        struct job job;
        rc = job_start(&job, cursor->cluster, call);
        if (rc == 0 || cursor->done)
            rc = fill(cursor, &job);
        cursor->unread = rc == 0;
    }
    if (rc < 0)
        return rc;
    cursor->unread = false;
    *batch =
        (struct rows){BUFFER_ITEMS(&cursor->rows, struct row), BUFFER_COUNT(&cursor->rows, struct row), 0};
    batch->valid_ms =
        reading_valid_ms(&cursor->reading, batch->rows, batch->count, clock_now(cursor->cluster));
    return batch->count > 0;
}

static int cursor_move_to(struct cursor *base, struct slice key, struct call *call)
{
    struct cluster_cursor *cursor = cursor_of(base);
    struct arena arena = {0};
    const struct key_range beyond = cursor->reversed ? (struct key_range){.stop = key_successor(key, &arena)}
                                                     : (struct key_range){.start = key};
    int rc = arena_check(&arena, &call->error);
    if (rc == 0) {
        drop_scanner(cursor);
        rc = aim_at(cursor, key_range_intersect(cursor->range, beyond), &call->error);
    }
    arena_free(&arena);
    return rc;
}

static int cursor_copy(struct cursor *base, const struct scan *scan, struct cursor **out, struct call *call)
{
    const struct cluster_cursor *cursor = cursor_of(base);
    return cluster_scan(&cursor->cluster->store, cursor->table, scan, out, call);
}

/* Only where regions end is known, whatever their size. */
static int cursor_cut(struct cursor *base, UNUSED size_t piece_bytes, struct arena *arena,
                      struct slice **cuts, size_t *count, struct call *call)
{
    const struct cluster_cursor *cursor = cursor_of(base);
    struct job job;
    struct region *regions;
    size_t region_count;
    int rc = job_start(&job, cursor->cluster, call);
    if (rc == 0)
        rc = meta_list(&job, cursor->table, arena, &regions, &region_count);
    if (rc != 0)
        return rc;
    *cuts = ARENA_NEW(arena, struct slice, region_count);
    *count = 0;
    for (size_t i = 0; *cuts && i < region_count; i++) {
        const struct slice start = regions[i].range.start;
        if (key_range_holds(cursor->range, start) && !slice_equal(start, cursor->range.start))
            (*cuts)[(*count)++] = start;
    }
    return arena_check(arena, job.err);
}

static void cursor_free(struct cursor *base)
{
    struct cluster_cursor *cursor = cursor_of(base);
    drop_scanner(cursor);
    exchange_drop(&cursor->scanner.exchanges[cursor->scanner.awaited ^ 1]);
    struct arena *arenas[] = {&cursor->arena, &cursor->scanner.arena, &cursor->wide.arena,
                              &cursor->batch_arena};
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        arena_free(arenas[i]);
    struct buffer *buffers[] = {&cursor->start,    &cursor->stop, &cursor->held,
                                &cursor->released, &cursor->rows, &cursor->cells};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(cursor);
}

static int start(struct cluster_cursor *cursor, struct job *job, const char *table, const struct scan *scan)
{
    struct arena *arena = &cursor->arena;
    cursor->table = arena_text(arena, slice_of(table));
    cursor->range = key_range_copy(scan->range, arena);
    cursor->reversed = scan->reversed;
    cursor->first_rows = scan->expected_rows > 0 ? (uint32_t)MIN(scan->expected_rows, ROWS_MAX) : FIRST_ROWS;
    struct scan own = *scan;
    own.selection = selection_copy(&scan->selection, arena);
    int rc = arena_check(arena, job->err);
    if (rc == 0)
        rc = reading_plan(job, cursor->table, &own, arena, &cursor->reading);
    if (rc == 0 && selection_has_scratch(&own.selection))
        rc = scratch_read(cursor->cluster, table, scan->range, &own.selection, arena, &cursor->scratch,
                          job->err);
    if (rc == 0)
        rc = aim_at(cursor, cursor->range, job->err);
    if (rc < 0)
        return rc;
    /* Opening fails where reading would, so it reads the first batch. But a server may search long for that
     * when most cells are left out, and a cursor that is opened only to be cut up would waste it. */
    cursor->unread = !cursor->done && !scan->filter && own.selection.column_count == 0;
    return cursor->unread ? fill(cursor, job) : table_check_enabled(job, table);
}

int cluster_scan(struct store *store, const char *table, const struct scan *scan, struct cursor **out,
                 struct call *call)
{
    static const struct cursor_ops ops = {cursor_take, cursor_move_to, cursor_copy,          cursor_cut,
                                          cursor_free, NULL,           .keeps_moment = false};
    struct job job;
    int rc = job_start_on(&job, store, table, call);
    if (rc < 0)
        return rc;
    struct cluster_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return error_no_memory(job.err);
    cursor->base.ops = &ops;
    cursor->cluster = job.cluster;
    rc = start(cursor, &job, table, scan);
    if (rc < 0)
        cursor_free(&cursor->base);
    else
        *out = &cursor->base;
    return rc;
}

int table_has_rows(struct job *job, const char *table, bool scratch)
{
    const struct scan scan = {.selection = {.scratch = scratch, .detail = DETAIL_FIRST}, .expected_rows = 1};
    struct cursor *cursor = NULL;
    struct rows batch;
    int rc = cluster_scan(&job->cluster->store, table, &scan, &cursor, job->call);
    if (cursor) {
        rc = cursor_take(cursor, &batch, job->call);
        cursor_free(cursor);
    }
    return rc;
}
