/* Reads the state of the cluster and of its servers. */
#pragma once

#include "engine/hbase/locate/meta.h"

/* Asks the master for the cluster's status, which lags behind the servers by some seconds. */
MUST_CHECK int status_read(struct rpc_context *rpc, struct arena *arena, const Pb__ClusterStatus **out);

/* Gets a server's statistics for its regions of the table, or for all its regions if `table` is NULL. The
 * server itself is asked first, but it answers only administrators and may be stuck. If it does not answer,
 * its last report to the master, in `status`, is used. */
MUST_CHECK int status_region_loads(struct rpc_context *rpc, const Pb__ClusterStatus *status,
                                   const struct server_address *server, const char *table,
                                   struct arena *arena, Pb__RegionLoads *out);
