/* Sorts the cells of one family that a bulk load brings, in any amount, into a single store file. It sorts as
 * much as it is allowed to hold, spills that as a store file, and merges the spills. Rows that come in order
 * go straight on into the same file. One thread at a time. */
#pragma once

#include "engine/base/call.h"
#include "engine/lsm/file_writer.h"

struct sorter;

/* `family` must outlive it. Unless `timestamped`, every cell is taken to have the timestamp 0 and to expire
 * at `expires`. NULL without memory. */
struct sorter *sorter_new(struct file_pool *pool, const struct family_schema *family, bool timestamped,
                          int64_t now, int64_t expires);
void sorter_free(struct sorter *sorter);

/* Takes cells of its family. Of two with one column and timestamp the later wins. */
MUST_CHECK int sorter_add(struct sorter *sorter, struct slice key, const struct cell *cells, size_t count,
                          struct call *call);

/* What it holds in memory, and a way to make it hold nothing. */
size_t sorter_bytes(const struct sorter *sorter);
MUST_CHECK int sorter_spill(struct sorter *sorter, struct call *call);

/* Gives one durable file, or none, as file_writer_finish does. The run's keys last as long as the sorter. */
MUST_CHECK int sorter_finish(struct sorter *sorter, struct run *run, struct call *call);
