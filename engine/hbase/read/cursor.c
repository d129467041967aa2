/* A scan, region by region. The cursor itself knows which keys are left, so whatever befalls a server's
 * scanner, a new one goes on from there, and no row is lost or repeated. */
#include <stdlib.h>

#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/read/cursor.h"
#include "engine/hbase/read/mob.h"
#include "engine/hbase/read/remote_scanner.h"
#include "engine/hbase/read/scratch.h"
#include "engine/hbase/state/ops.h"

#define FIRST_ROWS 128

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
    struct remote_scanner scanner;
    struct assembly assembly;
    bool unread; /* its batch */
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
    cursor->scanner.rows_wanted = cursor->first_rows;
    cursor->assembly.wide.open = false;
    cursor->unread = false;
    for (cursor->scratch_done = 0; cursor->scratch_done < cursor->scratch.count; cursor->scratch_done++) {
        const size_t i =
            cursor->reversed ? cursor->scratch.count - 1 - cursor->scratch_done : cursor->scratch_done;
        if (key_range_holds(range, cursor->scratch.rows[i].key))
            break;
    }
    return check_keys_left(cursor, err);
}

/* ---- Making a batch ---- */

static struct slice next_key(const struct cluster_cursor *cursor, enum side *side)
{
    *side = cursor->reversed && !cursor->assembly.wide.open ? SIDE_BEFORE : SIDE_AT;
    return cursor->assembly.wide.open ? cursor->assembly.wide.key
                                      : buffer_slice(cursor->reversed ? &cursor->stop : &cursor->start);
}

/* A wide row is read again by itself. HBase may have dropped what an earlier moment held, so it is read as it
 * is now, and must still begin with the parts that were handed on. */
static int open_scanner(struct cluster_cursor *cursor, struct job *job)
{
    const struct open_row *wide = &cursor->assembly.wide;
    assembly_rewind(&cursor->assembly);
    if (!wide->open)
        return remote_scanner_open(&cursor->scanner, job, cursor->table, keys_left(cursor), cursor->reversed);
    const struct key_range row = {wide->key, key_successor(wide->key, &cursor->assembly.arena)};
    const int rc = arena_check(&cursor->assembly.arena, job->err);
    return rc < 0 ? rc : remote_scanner_open(&cursor->scanner, job, cursor->table, row, false);
}

static bool change_is_due(const struct cluster_cursor *cursor)
{
    return remote_scanner_wants_change(&cursor->scanner) && !cursor->assembly.wide.open;
}

static int ask(struct cluster_cursor *cursor, struct job *job)
{
    if (!cursor->scanner.open)
        return open_scanner(cursor, job);
    const int rc =
        change_is_due(cursor) ? remote_scanner_change(&cursor->scanner, job, keys_left(cursor).start) : 0;
    if (rc > 0)
        assembly_rewind(&cursor->assembly);
    return rc < 0 ? rc : remote_scanner_ask(&cursor->scanner, job);
}

/* As remote_scanner_receive, of this scanner or of a new one. */
static int receive(struct cluster_cursor *cursor, struct job *job, struct delivery *delivery)
{
    struct remote_scanner *scanner = &cursor->scanner;
    enum side side;
    const struct slice key = next_key(cursor, &side);
    int rc;
    do {
        rc = remote_scanner_awaits(scanner) ? 0 : ask(cursor, job);
        if (rc == 0)
            rc = remote_scanner_receive(scanner, job, &cursor->assembly.arena, delivery);
        const bool resumable = remote_scanner_awaits(scanner) || (rc == -EINTR && change_is_due(cursor));
        if (rc < 0 && !resumable)
            remote_scanner_drop(scanner);
    } while (rc < 0 && region_retries(job, cursor->table, key, side, &rc));
    return rc;
}

static int take_delivery(struct cluster_cursor *cursor, const struct delivery *delivery, struct error *err)
{
    const int rc = assembly_add(&cursor->assembly, delivery, err);
    if (rc < 0)
        return rc;
    if (cursor->assembly.wasteful)
        cursor->scanner.breadth = BREADTH_WASTEFUL;
    if (!cursor->scanner.open)
        pass_range(cursor, cursor->scanner.range);
    else if (cursor->assembly.passed.len > 0)
        pass_row(cursor, cursor->assembly.passed);
    return check_keys_left(cursor, err);
}

/* Puts in the scratch files that the scan has now passed. */
static int add_scratch(struct cluster_cursor *cursor, struct error *err)
{
    const struct rows *files = &cursor->scratch;
    const int direction = cursor->reversed ? -1 : 1;
    for (size_t place = 0; cursor->scratch_done < files->count; cursor->scratch_done++) {
        const size_t done = cursor->scratch_done;
        const struct row *extra = &files->rows[cursor->reversed ? files->count - 1 - done : done];
        const size_t count = BUFFER_COUNT(&cursor->assembly.rows, struct row);
        struct row *rows = BUFFER_ITEMS(&cursor->assembly.rows, struct row);
        while (place < count && direction * slice_compare(rows[place].key, extra->key) < 0)
            place++;
        if (place < count && slice_equal(rows[place].key, extra->key)) {
            scratch_join(&rows[place], extra, &cursor->reading.selection, &cursor->assembly.arena);
            continue;
        }
        if ((place == count && !cursor->done) || !buffer_push(&cursor->assembly.rows, sizeof *rows))
            break;
        rows = BUFFER_ITEMS(&cursor->assembly.rows, struct row);
        memmove(&rows[place + 1], &rows[place], (count - place) * sizeof *rows);
        rows[place] = *extra;
    }
    return cursor->assembly.rows.failed ? error_no_memory(err) : arena_check(&cursor->assembly.arena, err);
}

/* Makes a batch of one reply. It may have no rows. */
static int fill(struct cluster_cursor *cursor, struct job *job)
{
    struct remote_scanner *scanner = &cursor->scanner;
    struct delivery delivery;
    assembly_begin_batch(&cursor->assembly);
    int rc = cursor->done ? 0 : receive(cursor, job, &delivery);
    if (rc > 0)
        rc = take_delivery(cursor, &delivery, job->err);
    if (rc == 0)
        rc = add_scratch(cursor, job->err);
    /* A reader who is past the first batch will probably want more. If asking fails, a new scanner takes
     * over. */
    if (rc == 0 && scanner->open && scanner->sequence > 1 && !change_is_due(cursor) &&
        remote_scanner_ask(scanner, job) < 0)
        remote_scanner_drop(scanner);
    return reading_failure(job, cursor->table, &cursor->reading.selection, rc);
}

/* ---- The interface ---- */

/* If this is interrupted, the batch stays unread, and the next call takes it up again. */
static int correct_sizes(struct cluster_cursor *cursor, struct call *call)
{
    const size_t count = BUFFER_COUNT(&cursor->assembly.rows, struct row);
    if (count == 0 || !reading_gets_sizes(&cursor->reading))
        return 0;
    struct job job;
    const int rc = job_start(&job, cursor->cluster, call);
    return rc < 0 ? rc
                  : mob_correct_sizes(&job, cursor->table, BUFFER_ITEMS(&cursor->assembly.rows, struct row),
                                      count);
}

static int cursor_take(struct cursor *base, struct rows *batch, struct call *call)
{
    struct cluster_cursor *cursor = cursor_of(base);
    int rc = call_check_cancelled(call);
    while (rc == 0 && !(cursor->unread && (cursor->assembly.rows.len > 0 || cursor->done))) {
        struct job job;
        rc = job_start(&job, cursor->cluster, call);
        if (rc == 0 || cursor->done)
            rc = fill(cursor, &job);
        cursor->unread = rc == 0;
    }
    if (rc == 0)
        rc = correct_sizes(cursor, call);
    if (rc < 0)
        return rc;
    cursor->unread = false;
    *batch = (struct rows){BUFFER_ITEMS(&cursor->assembly.rows, struct row),
                           BUFFER_COUNT(&cursor->assembly.rows, struct row), 0};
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
        remote_scanner_drop(&cursor->scanner);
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
    remote_scanner_free(&cursor->scanner);
    assembly_free(&cursor->assembly);
    buffer_free(&cursor->start);
    buffer_free(&cursor->stop);
    arena_free(&cursor->arena);
    free(cursor);
}

static int start(struct cluster_cursor *cursor, struct job *job, const char *table, const struct scan *scan)
{
    struct arena *arena = &cursor->arena;
    cursor->table = arena_text(arena, slice_of(table));
    cursor->range = key_range_copy(scan->range, arena);
    cursor->reversed = scan->reversed;
    cursor->first_rows =
        scan->expected_rows > 0 ? (uint32_t)MIN(scan->expected_rows, SCANNER_ROWS_MAX) : FIRST_ROWS;
    struct scan own = *scan;
    own.selection = selection_copy(&scan->selection, arena);
    int rc = arena_check(arena, job->err);
    if (rc == 0)
        rc = reading_check_named_columns(job, cursor->table, &own.selection, arena);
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
    static const struct cursor_ops ops = {
        .next = cursor_take,
        .seek = cursor_move_to,
        .fork = cursor_copy,
        .partition = cursor_cut,
        .close = cursor_free,
        .columns = NULL,
        .keeps_moment = false,
    };
    struct job job;
    int rc = job_start_on(&job, store, table, call);
    if (rc < 0)
        return rc;
    struct cluster_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return error_no_memory(job.err);
    cursor->base.ops = &ops;
    cursor->cluster = job.cluster;
    cursor->scanner.client = job.client;
    cursor->scanner.reading = cursor->assembly.reading = &cursor->reading;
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
