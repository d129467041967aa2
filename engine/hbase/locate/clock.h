/* Follows the cluster's clock, which stamps versions whatever this machine's clock says.
 *
 * Our time is a lower bound, a millisecond or two behind the servers'. A version that was stamped ahead of
 * the servers would hide the next write of a client that lets them choose the timestamp. */
#pragma once

#include "engine/hbase/state/cluster.h"

#define CLOCK_MS_MAX (INT64_MAX / 4000) /* This time fits in microseconds, with room to add to it. */

#define CLOCK_QUALIFIER "\377cellfs clock"

int64_t clock_now(struct cluster *cluster);

/* Works like clock_now, but never returns less than it did before. */
int64_t clock_steady_now(struct cluster *cluster);

/* Sets a first estimate, good to some seconds, from the time of the servers' last report to the master. */
void clock_estimate(struct cluster *cluster, int64_t reported_at);

/* Measures the cluster's time if that is due, or if `always` is set. HBase tells the time only by stamping a
 * cell, so this writes an already expired cell into the row that the caller is about to write. No read ever
 * shows that cell. */
MUST_CHECK int clock_measure(struct rpc_context *rpc, const char *table, struct slice row,
                             struct slice family, bool always);
