#include "engine/hbase/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/env.h"
#include "engine/base/temporary.h"

#define PENDING_BYTES (32 * MIB)
#define PIECE_BYTES (128 * KIB)

static int compare(const struct key_value *a, const struct key_value *b)
{
    const int order = key_value_compare_column(a, b);
    return order != 0 ? order
                      : (a->cell.timestamp < b->cell.timestamp) - (a->cell.timestamp > b->cell.timestamp);
}

/* Takes a cell that we wrote ourselves, and returns its bytes. */
static struct slice take_own(struct slice *block, struct key_value *pair)
{
    const struct slice from = *block;
    struct error ignored;
    if (key_value_take(block, pair, &ignored) < 0) {
        *pair = (struct key_value){0};
        block->len = 0;
    }
    return slice_head(from, from.len - block->len);
}

/* ---- The file ---- */

static int file_failure(int rc, struct error *err)
{
    return error_system(err, rc, "cannot keep the import in %s (TMPDIR) until it is checked",
                        temporary_directory());
}

static int make_file(struct spool *spool, struct error *err)
{
    spool->fd = temporary_file(temporary_directory());
    spool->has_file = spool->fd >= 0;
    return spool->has_file ? 0 : file_failure(spool->fd, err);
}

static int end_piece(struct spool *spool, struct error *err)
{
    int rc = buffer_check(&spool->piece, err);
    if (rc < 0 || spool->piece.len == 0 || (!spool->has_file && (rc = make_file(spool, err)) < 0))
        return rc;
    rc = posix_env.write(&posix_env, spool->fd, spool->file_bytes, buffer_slice(&spool->piece));
    if (rc < 0)
        return file_failure(rc, err);
    const struct piece piece = {spool->file_bytes, spool->piece.len, spool->piece_begins_run};
    buffer_add(&spool->pieces, slice_at(&piece, sizeof piece));
    spool->file_bytes += piece.len;
    spool->piece_begins_run = false;
    buffer_clear(&spool->piece);
    return buffer_check(&spool->pieces, err);
}

static int read_piece(const struct spool *spool, const struct piece *piece, struct buffer *out,
                      struct error *err)
{
    void *room = buffer_push(out, piece->len);
    if (!room)
        return error_no_memory(err);
    const int rc = posix_env.read(&posix_env, spool->fd, piece->offset, room, piece->len);
    return rc < 0 ? file_failure(rc, err) : 0;
}

int spool_read(const struct spool *spool, size_t piece, struct buffer *out, struct error *err)
{
    return read_piece(spool, &BUFFER_ITEMS(&spool->pieces, struct piece)[piece], out, err);
}

static bool last_cell(const struct buffer *cells, size_t offset, struct key_value *last)
{
    if (cells->len > 0)
        take_own(&(struct slice){cells->data + offset, cells->len - offset}, last);
    return cells->len > 0;
}

/* Takes cells in order, and of those with one key the winner first. The cell that `begins` a new series may
 * be out of order, and then begins a run. */
static int write_cell(struct spool *spool, const struct key_value *pair, struct slice bytes, bool begins,
                      struct error *err)
{
    struct key_value last;
    if (last_cell(&spool->piece, spool->last_written, &last)) {
        const int order = compare(&last, pair);
        if (order == 0 && !begins)
            return 0;
        const bool breaks = begins && order >= 0;
        const bool full = spool->piece.len >= PIECE_BYTES && key_value_compare_column(&last, pair) != 0;
        const int rc = breaks || full ? end_piece(spool, err) : 0;
        if (rc < 0)
            return rc;
        spool->piece_begins_run |= breaks;
    }
    spool->last_written = spool->piece.len;
    buffer_add(&spool->piece, bytes);
    return buffer_check(&spool->piece, err);
}

/* ---- Runs ---- */

struct entry {
    uint64_t prefix; /* of the row key, which decides most comparisons */
    struct slice bytes;
};

static int entry_order(const void *a, const void *b)
{
    const struct entry *entries[] = {a, b};
    if (entries[0]->prefix != entries[1]->prefix)
        return entries[0]->prefix < entries[1]->prefix ? -1 : 1;
    struct key_value pairs[2];
    for (size_t i = 0; i < 2; i++)
        take_own(&(struct slice){entries[i]->bytes.data, entries[i]->bytes.len}, &pairs[i]);
    const int order = compare(&pairs[0], &pairs[1]);
    return order != 0 ? order : entries[0]->bytes.data < entries[1]->bytes.data ? 1 : -1;
}

static int write_sorted(struct spool *spool, struct error *err)
{
    struct buffer entries = {0};
    struct key_value pair;
    for (struct slice rest = buffer_slice(&spool->pending); rest.len > 0;) {
        struct entry entry = {.bytes = take_own(&rest, &pair)};
        uint8_t prefix[sizeof entry.prefix] = {0};
        slice_write(prefix, slice_head(pair.row, sizeof prefix));
        entry.prefix = wire_number(prefix, sizeof prefix);
        buffer_add(&entries, slice_at(&entry, sizeof entry));
    }
    int rc = buffer_check(&entries, err);
    const size_t count = rc == 0 ? BUFFER_COUNT(&entries, struct entry) : 0;
    if (count > 0)
        qsort(entries.data, count, sizeof(struct entry), entry_order);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct slice bytes = BUFFER_ITEMS(&entries, struct entry)[i].bytes;
        bytes = take_own(&bytes, &pair);
        rc = write_cell(spool, &pair, bytes, i == 0, err);
    }
    buffer_free(&entries);
    return rc;
}

static int write_pending(struct spool *spool, struct error *err)
{
    int rc = spool->unsorted ? write_sorted(spool, err) : 0;
    for (struct slice rest = buffer_slice(&spool->pending); rc == 0 && !spool->unsorted && rest.len > 0;) {
        struct key_value pair;
        const struct slice bytes = take_own(&rest, &pair);
        rc = write_cell(spool, &pair, bytes, bytes.data == spool->pending.data, err);
    }
    buffer_clear(&spool->pending);
    spool->unsorted = false;
    return rc;
}

int spool_add(struct spool *spool, const struct key_value *pair, struct error *err)
{
    struct key_value last;
    if (!spool->unsorted && last_cell(&spool->pending, spool->last_pending, &last))
        spool->unsorted = compare(&last, pair) >= 0;
    spool->last_pending = spool->pending.len;
    key_value_add(&spool->pending, pair);
    const int rc = buffer_check(&spool->pending, err);
    return rc == 0 && spool->pending.len >= PENDING_BYTES ? write_pending(spool, err) : rc;
}

/* ---- Merging ---- */

struct source {
    const struct piece *next;
    const struct piece *end;
    struct buffer cells;
    struct slice rest;
    struct key_value pair;
    struct slice bytes; /* of `pair`; none at the end of the run */
};

static int advance(const struct spool *spool, struct source *source, struct error *err)
{
    int rc = 0;
    if (source->rest.len == 0 && source->next < source->end) {
        buffer_clear(&source->cells);
        rc = read_piece(spool, source->next++, &source->cells, err);
        source->rest = buffer_slice(&source->cells);
    }
    source->bytes = rc == 0 && source->rest.len > 0 ? take_own(&source->rest, &source->pair) : slice_of("");
    return rc;
}

/* A run that has ended comes last, and of equal cells the later run's first. */
static bool precedes(const struct source *a, const struct source *b)
{
    if (a->bytes.len == 0 || b->bytes.len == 0)
        return a->bytes.len > 0;
    const int order = compare(&a->pair, &b->pair);
    return order != 0 ? order < 0 : a->end > b->end;
}

static void sift_down(struct source **heap, size_t count, size_t place)
{
    for (size_t child = 2 * place + 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], heap[place]))
            return;
        struct source *parent = heap[place];
        heap[place] = heap[child];
        heap[child] = parent;
    }
}

static int merge(struct spool *spool, struct source *sources, struct source **heap, size_t count,
                 struct call *call)
{
    int rc = 0;
    for (size_t i = count; rc == 0 && i-- > 0;) {
        heap[i] = &sources[i];
        rc = advance(spool, heap[i], &call->error);
        sift_down(heap, count, i);
    }
    while (rc == 0 && heap[0]->bytes.len > 0) {
        rc = write_cell(spool, &heap[0]->pair, heap[0]->bytes, false, &call->error);
        if (rc == 0)
            rc = advance(spool, heap[0], &call->error);
        if (rc == 0)
            rc = call_check_cancelled(call);
        sift_down(heap, count, 0);
    }
    return rc < 0 ? rc : end_piece(spool, &call->error);
}

int spool_finish(struct spool *spool, struct call *call)
{
    int rc = write_pending(spool, &call->error);
    buffer_free(&spool->pending);
    if (rc == 0)
        rc = end_piece(spool, &call->error);
    const struct piece *pieces = BUFFER_ITEMS(&spool->pieces, struct piece);
    const size_t piece_count = spool_piece_count(spool);
    size_t runs = 1;
    for (size_t i = 0; i < piece_count; i++)
        runs += pieces[i].begins_run;
    if (rc < 0 || runs == 1)
        return rc;

    struct buffer unmerged = spool->pieces;
    spool->pieces = (struct buffer){0};
    struct arena arena = {0};
    struct source *sources = ARENA_NEW(&arena, struct source, runs);
    struct source **heap = ARENA_NEW(&arena, struct source *, runs);
    for (size_t i = 0, run = 0; sources && i < piece_count; i++) {
        run += pieces[i].begins_run;
        sources[run].next = sources[run].next ? sources[run].next : &pieces[i];
        sources[run].end = &pieces[i + 1];
    }
    rc = sources && heap ? merge(spool, sources, heap, runs, call) : error_no_memory(&call->error);
    for (size_t i = 0; sources && i < runs; i++)
        buffer_free(&sources[i].cells);
    arena_free(&arena);
    buffer_free(&unmerged);
    return rc;
}

void spool_free(struct spool *spool)
{
    if (spool->has_file)
        close(spool->fd);
    buffer_free(&spool->pieces);
    buffer_free(&spool->pending);
    buffer_free(&spool->piece);
}
