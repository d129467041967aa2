/* Puts and deletes that share their calls: one probes all the rows of a region, and one applies each run of
 * changes to a region. The runs go one after the other, so that the changes take effect in their order. What
 * does not go smoothly is then done alone. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/model/mutation.h"

/* How many of the mutations, from the first on, can go together. */
size_t batch_length(const struct mutation *mutations, size_t count);

/* Adds to `applied` as store_mutate counts. It may succeed with only the first few. */
MUST_CHECK int batch_apply(struct job *job, const char *table, const struct mutation *mutations, size_t count,
                           struct arena *arena, size_t *applied);
