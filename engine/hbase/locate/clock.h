/* The cluster's clock, by which versions are stamped, whatever this machine's says.
 *
 * It is kept as a lower bound, a millisecond or two behind. A version stamped ahead of the servers would hide
 * the next write of a client that lets them stamp it. */
#pragma once

#include "engine/hbase/state/cluster.h"

#define CLOCK_MS_MAX (INT64_MAX / 4000) /* as microseconds, with room to add */

#define CLOCK_QUALIFIER "\377cellfs clock"

int64_t clock_now(struct cluster *cluster);

/* The same, but it never goes back. */
int64_t clock_steady_now(struct cluster *cluster);

/* A first estimate, good to some seconds, from the time of the servers' last report to the master. */
void clock_estimate(struct cluster *cluster, int64_t reported_at);

/* Measures it if that is due, or with `always`. HBase tells the time only by stamping a cell, so this writes
 * one that is born expired, where the caller is about to write. No read ever shows it. */
MUST_CHECK int clock_measure(struct job *job, const char *table, struct slice row, struct slice family,
                             bool always);
