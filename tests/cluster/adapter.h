/* Plays the random histories of tests/model on a cluster.
 *
 * A cluster's clock cannot be held still. So a millisecond of a history becomes an hour, which puts every
 * death well before or well after the test, and the reference takes over the timestamps that the cluster's
 * clock gave, once they prove close to its own. What else differs is what docs/cluster.md lists. */
#pragma once

#include "tests/model/run.h"

/* These two are the `play` and the `advance_clock` of a struct subject. */
bool play_on_cluster(struct model_run *run, const struct action *action);
void leave_clock(void *context, int64_t ms);

/* Changes the settings of an ACTION_CREATE or ACTION_ALTER into ones that a cluster takes. */
void stretch_schema(struct model_run *run, struct action *action);

/* Returns a copy that lasts for the history. */
void *own_copy(struct model_run *run, const void *items, size_t size);

/* Drops the tables and snapshots of an earlier history. */
void remove_leftovers(const struct subject *subject);
