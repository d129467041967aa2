/* Where rows are served, remembered until it proves wrong. A call to a region goes:
 *
 *     do {
 *         rc = region_find(job, table, key, SIDE_AT, arena, &region);
 *         if (rc == 0)
 *             rc = server_call(job, &region.server, ...);
 *     } while (region_retries(job, table, key, SIDE_AT, &rc)); */
#pragma once

#include "engine/hbase/locate/meta.h"

/* One attempt. The region is a copy in the arena. */
MUST_CHECK int region_find(struct job *job, const char *table, struct slice key, enum side side,
                           struct arena *arena, struct region *out);

/* As job_retries. To a client a table that is disabled or gone looks like a region on the move, so this asks,
 * and then ends with EBUSY or ENOENT. */
bool region_retries(struct job *job, const char *table, struct slice key, enum side side, int *rc);

/* EBUSY or ENOENT unless the table is enabled. */
MUST_CHECK int table_check_enabled(struct job *job, const char *table);

/* Of one table, or with NULL of all. */
void regions_forget(struct cluster *cluster, const char *table);
