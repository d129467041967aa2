/* Gathers consecutive changes to one table, so that they reach the store in one call. A zeroed struct is an
 * empty queue. */
#pragma once

#include "engine/command/syntax/syntax.h"
#include "engine/store/store.h"

struct write_queue {
    const char *table;
    struct buffer mutations;
    struct buffer positions;      /* The position of the command that made each mutation. */
    struct input_position failed; /* The position of the command whose mutation the store refused. */

    const char *described; /* The table whose schema is in `info`, or NULL. */
    struct table_info info;
    struct arena arena; /* Holds `described` and `info`. */
};

/* Adds a mutation. Everything that the arguments point to must last until the queue is written. Any queued
 * changes to another table are written first, which may fail. */
MUST_CHECK int write_queue_add(struct write_queue *queue, struct store *store, const char *table,
                               const struct mutation *mutation, struct input_position position,
                               struct call *call);

/* Applies the changes up to the first that fails, and empties the queue. */
MUST_CHECK int write_queue_write(struct write_queue *queue, struct store *store, struct call *call);

/* Gets a table's schema, which may be `hidden` on a cluster. The schema is cached until the queue is written.
 * The returned pointer is valid until the next call on the queue. */
MUST_CHECK int write_queue_schema(struct write_queue *queue, struct store *store, const char *table,
                                  const struct table_schema **schema, struct call *call);

void write_queue_free(struct write_queue *queue);
