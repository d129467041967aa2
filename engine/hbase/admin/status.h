/* Reads the state of the cluster and of its servers. */
#pragma once

#include "engine/hbase/locate/meta.h"

/* Asks the master for the cluster's status, which lags behind the servers by some seconds. */
MUST_CHECK int status_read(struct rpc_context *rpc, struct arena *arena, const Pb__ClusterStatus **out);

/* Gets a server's figures on its regions of the table, or on all its regions if `table` is NULL. The server
 * has the freshest figures, but it answers only administrators and may be stuck. If it does not answer, the
 * figures come from its last report in `status`. */
MUST_CHECK int status_region_loads(struct rpc_context *rpc, const Pb__ClusterStatus *status,
                                   const struct server_address *server, const char *table,
                                   struct arena *arena, Pb__RegionLoads *out);
