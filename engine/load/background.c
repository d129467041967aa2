#include "engine/load/background.h"

#include <stdlib.h>

#include "engine/base/system/monitor.h"

struct background {
    struct combiner *combiner;
    pthread_t thread;
    struct call call; /* the thread's own; cancelling it ends the thread */

    struct monitor monitor;       /* guards the fields below */
    const struct row_block *next; /* the first block that is not done */
    const struct row_block *end;  /* the first block that the thread may not read, or NULL */
    bool failed;                  /* `call` has the cause */
};

static void *work(void *context)
{
    struct background *background = context;
    monitor_enter(&background->monitor);
    while (!background->failed && !background->call.cancelled) {
        const struct row_block *block = background->next;
        if (block == background->end) {
            monitor_wait(&background->monitor);
            continue;
        }
        monitor_leave(&background->monitor);
        const int rc = row_block_visit(block, combiner_add, background->combiner, &background->call);
        monitor_enter(&background->monitor);
        background->failed = rc < 0;
        background->next = block->next;
        monitor_signal(&background->monitor);
    }
    monitor_leave(&background->monitor);
    return NULL;
}

struct background *background_start(struct combiner *combiner, void *origin)
{
    struct background *background = calloc(1, sizeof *background);
    if (!background)
        return NULL;
    background->combiner = combiner;
    background->call.identity =
        &identity_self; /* The right to load was checked when the loader was opened. */
    background->call.origin = origin;
    monitor_init(&background->monitor);
    if (pthread_create(&background->thread, NULL, work, background) == 0)
        return background;
    monitor_destroy(&background->monitor);
    free(background);
    return NULL;
}

/* Offers the blocks before `end`. With NULL it offers all of them, and waits until they are done. */
static int offer(struct background *background, const struct sorter *sorter, const struct row_block *end,
                 struct call *call)
{
    int rc = 0;
    monitor_enter(&background->monitor);
    if (!background->next)
        background->next = sorter->first;
    background->end = end;
    monitor_signal(&background->monitor);
    while (rc == 0 && !end && background->next && !background->failed)
        rc = monitor_wait_for_call(&background->monitor, call);
    if (background->failed) {
        call->error = background->call.error;
        rc = call->error.code;
    }
    monitor_leave(&background->monitor);
    return rc;
}

int background_offer(struct background *background, const struct sorter *sorter, struct call *call)
{
    return offer(background, sorter, sorter->last, call);
}

int background_wait(struct background *background, const struct sorter *sorter, struct call *call)
{
    return offer(background, sorter, NULL, call);
}

void background_stop(struct background *background)
{
    if (!background)
        return;
    monitor_enter(&background->monitor);
    background->call.cancelled = true;
    monitor_signal(&background->monitor);
    monitor_leave(&background->monitor);
    pthread_join(background->thread, NULL);
    monitor_destroy(&background->monitor);
    free(background);
}
