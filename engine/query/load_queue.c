#include "engine/query/load_queue.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/query/monitor.h"

#define BATCH_BYTES (512 * KIB)
#define BATCH_COUNT 8

struct queued_row {
    struct row row;
    uint64_t line;
};

struct batch {
    struct arena arena;
    struct buffer rows; /* of struct queued_row */
};

struct load_queue {
    struct loader *loader;
    struct batch
        batches[BATCH_COUNT]; /* a ring, in which those from `loaded` up to `filled` are the thread's */
    bool started;
    pthread_t thread;
    struct call call; /* the thread's; cancelling it ends the thread */

    struct monitor monitor; /* guards the fields below */
    uint64_t filled;
    uint64_t loaded;
    bool failed; /* `call` has the cause */
};

static int load_batch(struct loader *loader, const struct batch *batch, struct call *call)
{
    const struct queued_row *rows = BUFFER_ITEMS(&batch->rows, struct queued_row);
    for (size_t i = 0; i < BUFFER_COUNT(&batch->rows, struct queued_row); i++)
        if (rows[i].row.count > 0 && loader_add(loader, &rows[i].row, call) < 0)
            return error_prefix(&call->error, "line %" PRIu64, rows[i].line);
    return 0;
}

static void *load_batches(void *context)
{
    struct load_queue *queue = context;
    monitor_enter(&queue->monitor);
    while (!queue->failed && !queue->call.cancelled) {
        if (queue->loaded == queue->filled) {
            monitor_wait(&queue->monitor);
            continue;
        }
        const struct batch *batch = &queue->batches[queue->loaded % BATCH_COUNT];
        monitor_leave(&queue->monitor);
        const int rc = load_batch(queue->loader, batch, &queue->call);
        monitor_enter(&queue->monitor);
        queue->failed = rc < 0;
        queue->loaded++;
        monitor_signal(&queue->monitor);
    }
    monitor_leave(&queue->monitor);
    return NULL;
}

static struct batch *open_batch(struct load_queue *queue)
{
    return &queue->batches[queue->filled % BATCH_COUNT];
}

static void clear_batch(struct batch *batch)
{
    arena_reset(&batch->arena);
    buffer_clear(&batch->rows);
}

/* Gives the open batch to the thread, and waits until that has no more than `backlog` left. */
static int hand_over(struct load_queue *queue, uint64_t backlog, struct call *call)
{
    int rc = 0;
    monitor_enter(&queue->monitor);
    queue->filled++;
    monitor_signal(&queue->monitor);
    while (rc == 0 && !queue->failed && queue->filled - queue->loaded > backlog)
        rc = monitor_wait_for_call(&queue->monitor, call);
    if (queue->failed) {
        call->error = queue->call.error;
        rc = call->error.code;
    }
    monitor_leave(&queue->monitor);
    if (rc == 0)
        clear_batch(open_batch(queue));
    return rc;
}

int load_queue_open(struct store *store, const char *table, const struct load *load, struct load_queue **out,
                    struct call *call)
{
    struct load_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return error_no_memory(&call->error);
    monitor_init(&queue->monitor);
    queue->call.origin = call->origin;
    const int rc = store_load(store, table, load, &queue->loader, call);
    if (rc < 0)
        load_queue_close(queue);
    else
        *out = queue;
    return rc;
}

struct arena *load_queue_arena(struct load_queue *queue)
{
    return &open_batch(queue)->arena;
}

int load_queue_add(struct load_queue *queue, const struct row *row, uint64_t line, struct call *call)
{
    struct batch *batch = open_batch(queue);
    struct queued_row *queued = buffer_push(&batch->rows, sizeof *queued);
    if (!queued || batch->arena.failed)
        return error_no_memory(&call->error);
    *queued = (struct queued_row){*row, line};
    if (batch->arena.bytes < BATCH_BYTES)
        return 0;
    if (!queue->started)
        queue->started = pthread_create(&queue->thread, NULL, load_batches, queue) == 0;
    /* The ring would hold too much if it filled with the rare batch that a wide row has blown up. */
    if (!queue->started || batch->arena.bytes > 4 * BATCH_BYTES)
        return load_queue_drain(queue, call);
    return hand_over(queue, BATCH_COUNT - 1, call);
}

int load_queue_drain(struct load_queue *queue, struct call *call)
{
    struct batch *batch = open_batch(queue);
    const int rc = queue->started ? hand_over(queue, 0, call) : load_batch(queue->loader, batch, call);
    if (rc == 0)
        clear_batch(batch);
    return rc;
}

int load_queue_commit(struct load_queue *queue, struct load_report *report, struct call *call)
{
    const int rc = load_queue_drain(queue, call);
    return rc < 0 ? rc : loader_commit(queue->loader, report, call);
}

void load_queue_close(struct load_queue *queue)
{
    if (!queue)
        return;
    if (queue->started) {
        monitor_enter(&queue->monitor);
        queue->call.cancelled = true;
        monitor_signal(&queue->monitor);
        monitor_leave(&queue->monitor);
        pthread_join(queue->thread, NULL);
    }
    loader_close(queue->loader);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        arena_free(&queue->batches[i].arena);
        buffer_free(&queue->batches[i].rows);
    }
    monitor_destroy(&queue->monitor);
    free(queue);
}
