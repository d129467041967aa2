/* How the cluster is doing. */
#pragma once

#include "engine/hbase/locate/meta.h"

/* The master's view, which lags the servers by some seconds. */
MUST_CHECK int status_read(struct job *job, struct arena *arena, const Pb__ClusterStatus **out);

/* A server's figures on its regions of the table, or with NULL on all. Its own are fresh, but it tells only
 * administrators, and it may be stuck; then they are what it last reported, as found in `status`. */
MUST_CHECK int status_region_loads(struct job *job, const Pb__ClusterStatus *status,
                                   const struct server *server, const char *table, struct arena *arena,
                                   Pb__RegionLoads *out);
