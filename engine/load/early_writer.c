#include "engine/load/early_writer.h"

#include <stdlib.h>

#include "engine/base/system/monitor.h"

struct early_writer {
    struct combiner *combiner;
    pthread_t thread;
    struct call call; /* The thread's own call. Setting `cancelled` ends the thread. */

    struct monitor monitor;       /* The monitor guards the fields below. */
    const struct row_block *next; /* This is the first block that the thread has not finished. */
    const struct row_block *end;  /* The thread stops before this block. NULL lets it read all blocks. */
    bool failed;                  /* The thread has failed, and `call` has the cause. */
};

static void *work(void *context)
{
    struct early_writer *early_writer = context;
    monitor_enter(&early_writer->monitor);
    while (!early_writer->failed && !early_writer->call.cancelled) {
        const struct row_block *block = early_writer->next;
        if (block == early_writer->end) {
            monitor_wait(&early_writer->monitor);
            continue;
        }
        monitor_leave(&early_writer->monitor);
        const int rc = row_block_visit(block, combiner_add, early_writer->combiner, &early_writer->call);
        monitor_enter(&early_writer->monitor);
        early_writer->failed = rc < 0;
        early_writer->next = block->next;
        monitor_signal(&early_writer->monitor);
    }
    monitor_leave(&early_writer->monitor);
    return NULL;
}

struct early_writer *early_writer_start(struct combiner *combiner, void *origin)
{
    struct early_writer *early_writer = calloc(1, sizeof *early_writer);
    if (!early_writer)
        return NULL;
    early_writer->combiner = combiner;
    /* Run with the store's own rights. The user's right to load was checked when the loader was opened. */
    early_writer->call.identity = &identity_self;
    early_writer->call.origin = origin;
    monitor_init(&early_writer->monitor);
    if (pthread_create(&early_writer->thread, NULL, work, early_writer) == 0)
        return early_writer;
    monitor_destroy(&early_writer->monitor);
    free(early_writer);
    return NULL;
}

/* Lets the thread read the blocks before `end`. If `end` is NULL, it offers all blocks and waits until they
 * are done. */
static int offer(struct early_writer *early_writer, const struct sorter *sorter, const struct row_block *end,
                 struct call *call)
{
    int rc = 0;
    monitor_enter(&early_writer->monitor);
    if (!early_writer->next)
        early_writer->next = sorter->first;
    early_writer->end = end;
    monitor_signal(&early_writer->monitor);
    while (rc == 0 && !end && early_writer->next && !early_writer->failed)
        rc = monitor_wait_for_call(&early_writer->monitor, call);
    if (early_writer->failed) {
        call->error = early_writer->call.error;
        rc = call->error.code;
    }
    monitor_leave(&early_writer->monitor);
    return rc;
}

int early_writer_offer(struct early_writer *early_writer, const struct sorter *sorter, struct call *call)
{
    return offer(early_writer, sorter, sorter->last, call);
}

int early_writer_wait(struct early_writer *early_writer, const struct sorter *sorter, struct call *call)
{
    return offer(early_writer, sorter, NULL, call);
}

void early_writer_stop(struct early_writer *early_writer)
{
    if (!early_writer)
        return;
    monitor_enter(&early_writer->monitor);
    early_writer->call.cancelled = true;
    monitor_signal(&early_writer->monitor);
    monitor_leave(&early_writer->monitor);
    pthread_join(early_writer->thread, NULL);
    monitor_destroy(&early_writer->monitor);
    free(early_writer);
}
