/* Lets a series of puts and deletes share their calls. One call reads all the rows of a region, and one
 * applies each stretch of consecutive changes to a region. The stretches are sent one after another, so that
 * the changes take effect in order. A change that meets any difficulty is then done alone. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/model/mutation.h"

/* Returns how many of the mutations, from the first on, can share a batch. */
size_t batch_length(const struct mutation *mutations, size_t count);

/* Applies the mutations, and adds their number to `applied`. It may succeed with only the first few. */
MUST_CHECK int batch_apply(struct rpc_context *rpc, const char *table, const struct mutation *mutations,
                           size_t count, struct arena *arena, size_t *applied);
