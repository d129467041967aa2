/* Estimates the time on the cluster's clock, which stamps versions and may differ from this machine's.
 *
 * The estimate is kept a millisecond or two behind the servers. If we stamped a version ahead of their clock,
 * it would hide the next write of any client that lets the server choose the timestamp. */
#pragma once

#include "engine/hbase/state/cluster.h"

#define CLOCK_MS_MAX (INT64_MAX / 4000) /* The latest time that is safe to convert to microseconds. */

#define CLOCK_QUALIFIER "\377cellfs clock"

int64_t clock_now(struct cluster *cluster);

/* Works like clock_now, but never returns less than it did before. */
int64_t clock_steady_now(struct cluster *cluster);

/* Sets a first estimate, good to some seconds, from the time of the servers' last report to the master. */
void clock_estimate(struct cluster *cluster, int64_t reported_at);

/* Measures the cluster's time if a measurement is due, or if `always` is set. HBase reveals its time only by
 * stamping a cell, so this writes an already expired cell into `row`, which the caller is about to write
 * anyway. No read ever shows that cell. */
MUST_CHECK int clock_measure(struct rpc_context *rpc, const char *table, struct slice row,
                             struct slice family, bool always);
