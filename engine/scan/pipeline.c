#include "engine/scan/pipeline.h"

#include <stdlib.h>

#include "engine/base/system/budget.h"
#include "engine/base/system/monitor.h"

#define PIECE_BYTES (512 * KIB)
#define CHUNK_BYTES (2 * MIB)        /* Most pieces fit in one chunk of this size. */
#define SMALL_CHUNK_BYTES (48 * KIB) /* The size of a chunk while the reader works alone. */
#define SCANNER_BYTES (256 * KIB)    /* An estimate of what a lane's scanner holds. */
#define FIRST_CHUNKS 3 /* The reader makes this many chunks alone, from one batch of rows each. */
#define LANE_COUNT 5
#define PAUSE_MS 1000 /* A reader that has made no call for this long has paused. */

/* A lane holds the work on one piece at a time. Lane i takes the pieces i, i + LANE_COUNT and so on. While
 * `busy` is set, one thread owns the other fields. */
struct lane {
    bool busy;
    size_t piece;
    struct scanner *scanner; /* This is NULL before the piece has begun and after it has ended. */
    struct rows batch;       /* The rows of the scanner's batch that are not yet rendered. */
    bool ended;
    bool in_row; /* The last row continues in the next batch. */
    struct buffer bytes;
    uint64_t rows; /* Counts the rows that begin in `bytes`. */
    void *state;
    struct error failure; /* If its code is set, the piece ends with this error. */
};

struct pipeline {
    struct scanner *parent;
    struct scan_request request;
    struct renderer renderer;
    struct arena arena;
    struct key_range *pieces;
    size_t piece_count;
    struct thread_pool *pool;
    struct pool_job job;

    struct monitor monitor; /* Guards the fields below. */
    size_t head;            /* The piece whose bytes come next. Only the reader changes it. */
    bool head_begun; /* The reader has taken bytes of the `head` piece, so that piece cannot be restarted. */
    /* The threads may work on this many pieces from `head` on. The loan covers their memory. */
    size_t window;
    uint64_t steps;     /* Counts the chunks that the reader has rendered since it began or last paused. */
    int64_t left_at_ms; /* The time at which the reader's last call returned, or NEVER during a call. */
    struct lane lanes[LANE_COUNT];
    struct buffer handed_out;
    struct buffer spares[LANE_COUNT + 1];
    size_t spare_count;
    struct loan loan;
};

/* ---- Work on one lane ---- */

static int fetch(struct lane *lane, struct call *call)
{
    const int rc = scanner_next(lane->scanner, &lane->batch, call);
    if (rc == 0) {
        scanner_close(lane->scanner);
        lane->scanner = NULL;
        lane->ended = true;
    }
    for (size_t i = 0; i < lane->batch.count; i++) {
        lane->rows += !lane->in_row;
        lane->in_row = lane->batch.rows[i].partial;
    }
    return MIN(rc, 0);
}

/* Renders rows until the piece ends or the lane's buffer holds at least `bytes` bytes. */
static int fill_lane(const struct pipeline *pipeline, struct lane *lane, size_t bytes, struct call *call)
{
    int rc = 0;
    if (!lane->scanner) {
        struct scan_request request = pipeline->request;
        request.scan.range = pipeline->pieces[lane->piece];
        rc = scanner_fork(pipeline->parent, &request, &lane->scanner, call);
    }
    while (rc == 0 && !lane->ended && lane->bytes.len < bytes) {
        if (lane->batch.count == 0)
            rc = fetch(lane, call);
        else
            rc = pipeline->renderer.render(pipeline->renderer.context, lane->state, &lane->batch,
                                           &lane->bytes, MAX(bytes, SMALL_CHUNK_BYTES), &call->error);
        if (rc == 0)
            rc = buffer_check(&lane->bytes, &call->error);
    }
    return rc;
}

static int work_locked(struct pipeline *pipeline, struct lane *lane, size_t bytes, struct call *call)
{
    if (!lane->bytes.data && pipeline->spare_count > 0)
        lane->bytes = pipeline->spares[--pipeline->spare_count];
    lane->busy = true;
    monitor_leave(&pipeline->monitor);
    const int rc = fill_lane(pipeline, lane, bytes, call);
    monitor_enter(&pipeline->monitor);
    lane->busy = false;
    if (rc < 0 && rc != -EINTR)
        lane->failure = call->error;
    monitor_signal(&pipeline->monitor);
    return rc == -EINTR ? rc : 0;
}

/* Frees what the lane holds, and puts it back to the start of its piece. */
static void reset_lane(const struct pipeline *pipeline, struct lane *lane)
{
    scanner_close(lane->scanner);
    buffer_free(&lane->bytes);
    if (lane->state) {
        pipeline->renderer.free_state(lane->state);
        memset(lane->state, 0, pipeline->renderer.state_bytes);
    }
    *lane = (struct lane){.piece = lane->piece, .state = lane->state};
}

/* ---- Memory ---- */

static void keep_spare_locked(struct pipeline *pipeline, struct buffer *spent)
{
    buffer_clear(spent);
    if (spent->data)
        pipeline->spares[pipeline->spare_count++] = *spent;
    *spent = (struct buffer){0};
}

/* Increases the read-ahead as far as is useful and the budget allows. The fair share is enforced only once
 * half of the budget is lent, because paused scans count as borrowers and can make that share tiny. */
static void widen_window_locked(struct pipeline *pipeline)
{
    const size_t useful =
        MIN(MIN(pipeline->pool->size + 2, LANE_COUNT), pipeline->piece_count - pipeline->head);
    const struct budget *budget = pipeline->loan.budget;
    while (pipeline->window < useful) {
        const size_t bytes =
            pipeline->arena.bytes + CHUNK_BYTES + (pipeline->window + 1) * (CHUNK_BYTES + SCANNER_BYTES);
        const bool is_fair =
            budget->lent_bytes < budget->lendable_bytes / 2 || bytes <= loan_fair_share(&pipeline->loan);
        if (!is_fair || !loan_try(&pipeline->loan, bytes))
            return;
        pipeline->window++;
        thread_pool_offer(pipeline->pool, &pipeline->job);
    }
}

/* Stops the read-ahead. Returns false if a thread is still working. Otherwise it drops what was read ahead,
 * shrinks the loan to the memory that is still held, and returns true. */
static bool close_window_locked(struct pipeline *pipeline)
{
    pipeline->window = 0;
    for (const struct lane *lane = pipeline->lanes; lane < pipeline->lanes + LANE_COUNT; lane++)
        if (lane->busy)
            return false;
    size_t held = pipeline->arena.bytes + pipeline->handed_out.capacity;
    for (struct lane *lane = pipeline->lanes; lane < pipeline->lanes + LANE_COUNT; lane++) {
        if (lane->piece == pipeline->head && (pipeline->head_begun || lane->failure.code < 0))
            held += lane->bytes.capacity + SCANNER_BYTES;
        else
            reset_lane(pipeline, lane);
    }
    while (pipeline->spare_count > 0)
        buffer_free(&pipeline->spares[--pipeline->spare_count]);
    loan_force(&pipeline->loan, held);
    return true;
}

static bool has_paused_locked(const struct pipeline *pipeline)
{
    return pipeline->left_at_ms < steady_ms() - PAUSE_MS;
}

/* ---- The scan threads ---- */

static struct lane *find_work_locked(struct pipeline *pipeline)
{
    for (size_t piece = pipeline->head; piece < MIN(pipeline->head + pipeline->window, pipeline->piece_count);
         piece++) {
        struct lane *lane = &pipeline->lanes[piece % LANE_COUNT];
        if (!lane->busy && !lane->ended && lane->failure.code == 0 && lane->bytes.len == 0)
            return lane;
    }
    return NULL;
}

static enum pool_turn work_ahead(struct pool_job *job, struct call *call)
{
    struct pipeline *pipeline = CONTAINER_OF(job, struct pipeline, job);
    enum pool_turn next = POOL_LATER; /* Even without work, check later whether the reader has paused. */
    monitor_enter(&pipeline->monitor);
    struct lane *lane = find_work_locked(pipeline);
    if (has_paused_locked(pipeline))
        next = close_window_locked(pipeline) ? POOL_WHEN_OFFERED : POOL_LATER;
    else if (lane && work_locked(pipeline, lane, CHUNK_BYTES, call) == 0)
        next = POOL_AGAIN;
    monitor_leave(&pipeline->monitor);
    return next;
}

/* ---- The reader ---- */

static int partition(struct pipeline *pipeline, struct call *call)
{
    struct scanner *scanner;
    int rc = scanner_fork(pipeline->parent, &pipeline->request, &scanner, call);
    if (rc < 0)
        return rc;
    rc = scanner_partition(scanner, PIECE_BYTES, &pipeline->arena, &pipeline->pieces, &pipeline->piece_count,
                           call);
    scanner_close(scanner);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        pipeline->lanes[i].piece = i;
        pipeline->lanes[i].state = arena_zeroed(&pipeline->arena, 1, pipeline->renderer.state_bytes);
    }
    return rc < 0 ? rc : arena_check(&pipeline->arena, &call->error);
}

int pipeline_open(struct scanner *parent, const struct scan_request *request, const struct renderer *renderer,
                  struct pipeline **out, struct call *call)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return error_no_memory(&call->error);
    pipeline->parent = parent;
    pipeline->request = *request;
    pipeline->renderer = *renderer;
    pipeline->pool = store_scan_threads(scanner_store(parent));
    pipeline->job.work = work_ahead;
    pipeline->loan.budget = store_budget(scanner_store(parent));
    pipeline->left_at_ms = NEVER;
    monitor_init(&pipeline->monitor);
    const int rc = partition(pipeline, call);
    if (rc < 0)
        pipeline_close(pipeline);
    else
        *out = pipeline;
    return rc;
}

/* Takes the output of the `head` piece. Returns 1 with a chunk, or 0 if the piece ended without one. */
static int take_chunk_locked(struct pipeline *pipeline, struct lane *lane, struct chunk *chunk)
{
    const bool has_bytes = lane->bytes.len > 0;
    if (has_bytes) {
        keep_spare_locked(pipeline, &pipeline->handed_out);
        pipeline->handed_out = lane->bytes;
        *chunk = (struct chunk){buffer_slice(&lane->bytes), lane->rows};
        lane->bytes = (struct buffer){0};
        lane->rows = 0;
    }
    pipeline->head_begun = !lane->ended;
    if (lane->ended) {
        keep_spare_locked(pipeline, &lane->bytes);
        lane->ended = false;
        lane->piece += LANE_COUNT;
        pipeline->head++;
    }
    if (pipeline->window > 0)
        thread_pool_offer(pipeline->pool, &pipeline->job);
    return has_bytes;
}

/* Renders, waits for a thread, or takes finished output. Returns 1 once `chunk` is set. */
static int advance_locked(struct pipeline *pipeline, struct chunk *chunk, struct call *call)
{
    struct lane *lane = &pipeline->lanes[pipeline->head % LANE_COUNT];
    if (!lane->busy && lane->failure.code < 0) {
        call->error = lane->failure;
        return call->error.code;
    }
    if (!lane->busy && (lane->bytes.len > 0 || lane->ended))
        return take_chunk_locked(pipeline, lane, chunk);
    if (pipeline->steps >= FIRST_CHUNKS)
        widen_window_locked(pipeline);
    if (lane->busy)
        return monitor_wait_for_call(&pipeline->monitor, call);
    const size_t bytes = pipeline->window > 0             ? CHUNK_BYTES
                         : pipeline->steps < FIRST_CHUNKS ? 1
                                                          : SMALL_CHUNK_BYTES;
    pipeline->steps++;
    return work_locked(pipeline, lane, bytes, call);
}

int pipeline_next(struct pipeline *pipeline, struct chunk *chunk, struct call *call)
{
    int rc = 0;
    monitor_enter(&pipeline->monitor);
    if (has_paused_locked(pipeline))
        pipeline->steps = 0;
    pipeline->left_at_ms = NEVER;
    while (rc == 0 && pipeline->head < pipeline->piece_count) {
        rc = call_check_cancelled(call);
        if (rc == 0)
            rc = advance_locked(pipeline, chunk, call);
    }
    const bool wants_window = pipeline->window > 0 && pipeline->head < pipeline->piece_count;
    if (rc != -EINTR && (!wants_window || loan_should_shrink(&pipeline->loan)))
        close_window_locked(pipeline);
    pipeline->left_at_ms = steady_ms();
    monitor_leave(&pipeline->monitor);
    return rc;
}

size_t pipeline_piece_count(const struct pipeline *pipeline)
{
    return pipeline->piece_count;
}

uint32_t pipeline_percent(const struct pipeline *pipeline)
{
    return (uint32_t)(100 * pipeline->head / pipeline->piece_count);
}

void pipeline_close(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    thread_pool_withdraw(pipeline->pool, &pipeline->job, NULL);
    for (struct lane *lane = pipeline->lanes; lane < pipeline->lanes + LANE_COUNT; lane++)
        reset_lane(pipeline, lane);
    while (pipeline->spare_count > 0)
        buffer_free(&pipeline->spares[--pipeline->spare_count]);
    buffer_free(&pipeline->handed_out);
    loan_end(&pipeline->loan);
    monitor_destroy(&pipeline->monitor);
    arena_free(&pipeline->arena);
    free(pipeline);
}
