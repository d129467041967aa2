/* The early writer is a thread that feeds a sorter's full blocks to a combiner. While a file arrives in key
 * order, its earlier rows are thus written while its later ones are parsed. */
#pragma once

#include "engine/load/combiner.h"
#include "engine/load/sorter.h"

struct early_writer;

/* Returns NULL if the thread cannot start. The caller may use the combiner only after early_writer_wait. */
struct early_writer *early_writer_start(struct combiner *combiner, void *origin);

/* Lets the thread work on the sorter's blocks, except for the last, which is still being filled. Returns the
 * thread's error if the thread has failed. */
MUST_CHECK int early_writer_offer(struct early_writer *early_writer, const struct sorter *sorter,
                                  struct call *call);

/* Waits until the thread has finished all blocks. Call sorter_drop_blocks before adding more rows. */
MUST_CHECK int early_writer_wait(struct early_writer *early_writer, const struct sorter *sorter,
                                 struct call *call);

/* Stops and frees the thread. Blocks that it has not finished are abandoned. */
void early_writer_stop(struct early_writer *early_writer);
