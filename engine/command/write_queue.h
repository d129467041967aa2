/* Consecutive changes to one table, gathered so that they reach the store in one call. Zero is empty. */
#pragma once

#include "engine/command/syntax.h"
#include "engine/store.h"

struct write_queue {
    const char *table;
    struct buffer mutations;
    struct buffer spots; /* of the command behind each mutation */
    struct spot failed;  /* of the command whose mutation the store refused */
};

/* All that the arguments point to must last until the queue is written. Another table's changes are written
 * first, which may fail. */
MUST_CHECK int write_queue_add(struct write_queue *queue, struct store *store, const char *table,
                               const struct mutation *mutation, struct spot spot, struct call *call);

/* Applies the changes up to the first that fails, and empties the queue. */
MUST_CHECK int write_queue_write(struct write_queue *queue, struct store *store, struct call *call);

void write_queue_free(struct write_queue *queue);
