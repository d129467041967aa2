/* Hands rows to a loader on a thread of its own, so that a file is parsed while its last part is loaded.
 * A failure of the loader comes back from a later call, with the line of the row that caused it. */
#pragma once

#include "engine/store.h"

struct load_queue;

MUST_CHECK int load_queue_open(struct store *store, const char *table, const struct load *load,
                               struct load_queue **out, struct call *call);

/* Memory that lasts until the next row to be added is loaded. */
struct arena *load_queue_arena(struct load_queue *queue);

/* The row's key and cells are borrowed until the next drain, or must lie in the queue's arena. */
MUST_CHECK int load_queue_add(struct load_queue *queue, const struct row *row, uint64_t line,
                              struct call *call);

/* Returns once the loader has taken every row. */
MUST_CHECK int load_queue_drain(struct load_queue *queue, struct call *call);

MUST_CHECK int load_queue_commit(struct load_queue *queue, struct load_report *report, struct call *call);
void load_queue_close(struct load_queue *queue);
