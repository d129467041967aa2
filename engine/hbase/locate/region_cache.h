/* Caches which server has each region. An entry is dropped when a call shows it to be wrong. */
#pragma once

#include "engine/hbase/locate/meta.h"

/* Makes one attempt to find the key's region, first in the cache. The result is copied into the arena. */
MUST_CHECK int region_find(struct rpc_context *rpc, const char *table, struct slice key, enum key_side side,
                           struct arena *arena, struct region_location *out);

/* Works like rpc_should_retry, and drops a cached location that proved wrong. To a client, a disabled or
 * dropped table looks like a moving region, so this checks for those and sets `*rc` to EBUSY or ENOENT. */
bool region_should_retry(struct rpc_context *rpc, const char *table, struct slice key, enum key_side side,
                         int *rc);

/* Sends the request to the region that holds the key, retrying until it answers. Each attempt first fills in
 * `*region` and `*name`. The request's message must point to `name`. */
MUST_CHECK int region_call(struct rpc_context *rpc, const char *table, struct slice key,
                           const struct rpc_request *request, struct region_location *region,
                           Pb__RegionName *name, struct arena *arena, struct rpc_reply *reply);

/* Fails with EBUSY if the table is disabled, and with ENOENT if it does not exist. */
MUST_CHECK int table_check_enabled(struct rpc_context *rpc, const char *table);

/* Drops the cached regions of one table, or of all if `table` is NULL. */
void region_cache_forget(struct cluster *cluster, const char *table);
