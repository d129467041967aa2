/* Administers regions. Each function returns once the cluster has finished the work. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/store/store.h"

/* Flushes, compacts or splits each region that the request selects. */
MUST_CHECK int region_admin_each(struct rpc_context *rpc, const struct admin *request, struct arena *arena);
MUST_CHECK int region_admin_merge(struct rpc_context *rpc, const struct admin *request, struct arena *arena);
MUST_CHECK int region_admin_move(struct rpc_context *rpc, const struct admin *request, struct arena *arena);
MUST_CHECK int region_admin_balance(struct rpc_context *rpc, const struct admin *request,
                                    struct arena *arena);
