#include "engine/query/pipeline.h"

#include <stdlib.h>

#include "engine/base/cores.h"
#include "engine/query/monitor.h"

#define PIECE_BYTES (512 * KIB)
#define SOLO_CHUNKS 3 /* made by the caller alone, one batch of rows each */
#define THREADS_MAX 4
#define LANE_COUNT (THREADS_MAX + 1)

/* Lane i works on the pieces i, i + LANE_COUNT and so on. While it is busy, one thread owns all the rest. */
struct lane {
    bool busy;
    size_t piece;
    struct scanner *scanner; /* NULL until the piece is begun, and once it has ended */
    struct rows batch;       /* what is left of it */
    bool ended;
    bool in_row; /* the last row goes on */
    struct chunk chunk;
    void *state;
    struct error failure; /* if its code is set, what the piece gives in place of more bytes */
};

struct pipeline {
    struct scanner *moment;
    struct scan_request request;
    struct renderer renderer;
    struct arena arena;
    struct key_range *pieces;
    size_t piece_count;
    uint64_t rounds; /* of work or waiting by the caller */
    struct worker {
        struct pipeline *pipeline;
        pthread_t thread;
        struct call call; /* cancelling it ends the thread */
    } workers[THREADS_MAX];
    size_t worker_count;

    struct monitor monitor; /* guards the fields below */
    size_t head;            /* the piece whose bytes come next; only the caller changes it */
    struct lane lanes[LANE_COUNT];
};

static int fetch(struct lane *lane, struct call *call)
{
    const int rc = scanner_next(lane->scanner, &lane->batch, call);
    if (rc == 0) {
        scanner_close(lane->scanner);
        lane->scanner = NULL;
        lane->ended = true;
    }
    for (size_t i = 0; i < lane->batch.count; i++) {
        lane->chunk.rows += !lane->in_row;
        lane->in_row = lane->batch.rows[i].partial;
    }
    return MIN(rc, 0);
}

/* Renders until the piece ends or the chunk has `bytes`. */
static int fill_lane(const struct pipeline *pipeline, struct lane *lane, size_t bytes, struct call *call)
{
    int rc = 0;
    if (!lane->scanner) {
        struct scan_request request = pipeline->request;
        request.scan.range = pipeline->pieces[lane->piece];
        rc = scanner_fork(pipeline->moment, &request, &lane->scanner, call);
    }
    while (rc == 0 && !lane->ended && lane->chunk.bytes.len < bytes) {
        if (lane->batch.count == 0)
            rc = fetch(lane, call);
        else
            rc = pipeline->renderer.render(pipeline->renderer.context, lane->state, &lane->batch,
                                           &lane->chunk.bytes, &call->error);
        if (rc == 0)
            rc = buffer_check(&lane->chunk.bytes, &call->error);
    }
    return rc;
}

static int work_locked(struct pipeline *pipeline, struct lane *lane, size_t bytes, struct call *call)
{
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

static struct lane *find_work_locked(struct pipeline *pipeline)
{
    for (size_t piece = pipeline->head; piece < MIN(pipeline->head + LANE_COUNT, pipeline->piece_count);
         piece++) {
        struct lane *lane = &pipeline->lanes[piece % LANE_COUNT];
        if (!lane->busy && !lane->ended && lane->failure.code == 0 && lane->chunk.bytes.len == 0)
            return lane;
    }
    return NULL;
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    struct pipeline *pipeline = worker->pipeline;
    monitor_enter(&pipeline->monitor);
    while (!worker->call.cancelled) {
        struct lane *lane = find_work_locked(pipeline);
        if (!lane)
            monitor_wait(&pipeline->monitor);
        else if (work_locked(pipeline, lane, CHUNK_BYTES, &worker->call) < 0)
            break;
    }
    monitor_leave(&pipeline->monitor);
    return NULL;
}

/* Without threads the caller does all the work, so failing to start one is no error. */
static void start_workers(struct pipeline *pipeline)
{
    const size_t cores = usable_cores();
    const size_t wanted = MIN(MIN(cores, THREADS_MAX), pipeline->piece_count - pipeline->head);
    while (pipeline->worker_count < wanted) {
        struct worker *worker = &pipeline->workers[pipeline->worker_count];
        worker->pipeline = pipeline;
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0)
            return;
        pipeline->worker_count++;
    }
}

static int partition(struct pipeline *pipeline, struct call *call)
{
    struct scanner *scanner;
    int rc = scanner_fork(pipeline->moment, &pipeline->request, &scanner, call);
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

int pipeline_open(struct scanner *moment, const struct scan_request *request, const struct renderer *renderer,
                  struct pipeline **out, struct call *call)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return error_no_memory(&call->error);
    pipeline->moment = moment;
    pipeline->request = *request;
    pipeline->renderer = *renderer;
    monitor_init(&pipeline->monitor);
    const int rc = partition(pipeline, call);
    if (rc < 0)
        pipeline_close(pipeline);
    else
        *out = pipeline;
    return rc;
}

/* Does one thing that brings the next chunk nearer. Returns 1 if it has swapped that chunk in. */
static int advance_locked(struct pipeline *pipeline, struct chunk *chunk, struct call *call)
{
    struct lane *lane = &pipeline->lanes[pipeline->head % LANE_COUNT];
    if (lane->busy)
        return monitor_wait_for_call(&pipeline->monitor, call);
    if (lane->failure.code < 0) {
        call->error = lane->failure;
        return call->error.code;
    }
    const bool has_bytes = lane->chunk.bytes.len > 0;
    if (!has_bytes && !lane->ended) {
        if (++pipeline->rounds == SOLO_CHUNKS + 1)
            start_workers(pipeline);
        return work_locked(pipeline, lane, pipeline->rounds <= SOLO_CHUNKS ? 1 : CHUNK_BYTES, call);
    }
    if (has_bytes) {
        const struct chunk spent = *chunk;
        *chunk = lane->chunk;
        lane->chunk = (struct chunk){.bytes = spent.bytes};
        buffer_clear(&lane->chunk.bytes);
    }
    if (lane->ended) {
        lane->ended = false;
        lane->piece += LANE_COUNT;
        pipeline->head++;
    }
    monitor_signal(&pipeline->monitor);
    return has_bytes;
}

int pipeline_next(struct pipeline *pipeline, struct chunk *chunk, struct call *call)
{
    int rc = 0;
    monitor_enter(&pipeline->monitor);
    while (rc == 0 && pipeline->head < pipeline->piece_count) {
        rc = call_check_cancelled(call);
        if (rc == 0)
            rc = advance_locked(pipeline, chunk, call);
    }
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
    monitor_enter(&pipeline->monitor);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pipeline->workers[i].call.cancelled = true;
    monitor_signal(&pipeline->monitor);
    monitor_leave(&pipeline->monitor);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pthread_join(pipeline->workers[i].thread, NULL);

    for (struct lane *lane = pipeline->lanes; lane < pipeline->lanes + LANE_COUNT; lane++) {
        scanner_close(lane->scanner);
        buffer_free(&lane->chunk.bytes);
        if (lane->state)
            pipeline->renderer.free_state(lane->state);
    }
    monitor_destroy(&pipeline->monitor);
    arena_free(&pipeline->arena);
    free(pipeline);
}
