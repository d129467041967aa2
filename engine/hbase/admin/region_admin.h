/* Administration of regions. Each returns once the cluster has really finished. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/store/store.h"

/* ADMIN_FLUSH, ADMIN_COMPACT, ADMIN_MAJOR_COMPACT and ADMIN_SPLIT. */
MUST_CHECK int upkeep_regions(struct job *job, const struct admin *request, struct arena *arena);
MUST_CHECK int upkeep_merge(struct job *job, const struct admin *request, struct arena *arena);
MUST_CHECK int upkeep_move(struct job *job, const struct admin *request, struct arena *arena);
MUST_CHECK int upkeep_balance(struct job *job, const struct admin *request, struct arena *arena);
