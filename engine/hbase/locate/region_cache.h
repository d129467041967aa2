/* Remembers which server has each region, until that proves wrong. */
#pragma once

#include "engine/hbase/locate/meta.h"

/* One attempt. The region is a copy in the arena. */
MUST_CHECK int region_find(struct job *job, const char *table, struct slice key, enum side side,
                           struct arena *arena, struct region *out);

/* As job_retries. To a client a table that is disabled or gone looks like a region on the move, so this asks,
 * and then ends with EBUSY or ENOENT. */
bool region_retries(struct job *job, const char *table, struct slice key, enum side side, int *rc);

/* Sends the request to the region that holds the key, until that answers. Each attempt first sets `region`,
 * and `name`, to which the request's message must point. */
MUST_CHECK int region_call(struct job *job, const char *table, struct slice key,
                           const struct request *request, struct region *region, Pb__RegionName *name,
                           struct arena *arena, struct reply *reply);

/* EBUSY or ENOENT unless the table is enabled. */
MUST_CHECK int table_check_enabled(struct job *job, const char *table);

/* Of one table, or with NULL of all. */
void regions_forget(struct cluster *cluster, const char *table);
