/* Consecutive changes to one table, gathered so that they reach the store in one call. Zero is empty. */
#pragma once

#include "engine/command/syntax/syntax.h"
#include "engine/store/store.h"

struct write_queue {
    const char *table;
    struct buffer mutations;
    struct buffer spots; /* of the command behind each mutation */
    struct spot failed;  /* of the command whose mutation the store refused */

    const char *described; /* the table whose schema is in `info`, or NULL */
    struct table_info info;
    struct arena arena; /* holds those two */
};

/* All that the arguments point to must last until the queue is written. Another table's changes are written
 * first, which may fail. */
MUST_CHECK int write_queue_add(struct write_queue *queue, struct store *store, const char *table,
                               const struct mutation *mutation, struct spot spot, struct call *call);

/* Applies the changes up to the first that fails, and empties the queue. */
MUST_CHECK int write_queue_write(struct write_queue *queue, struct store *store, struct call *call);

/* Gives a table's schema, which has no families if a cluster hides it. The store is asked only once for a run
 * of changes. The schema lasts until the next call on the queue. */
MUST_CHECK int write_queue_schema(struct write_queue *queue, struct store *store, const char *table,
                                  const struct table_schema **schema, struct call *call);

void write_queue_free(struct write_queue *queue);
