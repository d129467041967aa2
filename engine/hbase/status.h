/* How the cluster is doing. */
#pragma once

#include "engine/hbase/meta.h"

/* The master's view, which lags the servers by some seconds. */
MUST_CHECK int status_read(struct job *job, struct arena *arena, const Pb__ClusterStatus **out);

/* One attempt at a server's own report on the table's regions. */
MUST_CHECK int status_region_loads(struct job *job, const struct server *server, const char *table,
                                   struct arena *arena, const Pb__RegionLoads **out);

/* NULL if the region is not among them. */
const Pb__RegionLoad *region_load_of(Pb__RegionLoad *const *loads, size_t count, const struct region *region);
