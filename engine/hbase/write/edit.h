/* A change to one row.
 *
 * HBase orders by timestamp where our data model orders by arrival: there a delete hides later writes, two
 * writes in a millisecond are one, and a version that was pushed out can return. So a change takes two calls.
 * The first probes the row, delete markers included. The plan then picks timestamps and markers that give the
 * model's result, and the second call applies them atomically, on condition that the row is as it was probed.
 * If another client came between, it starts again. */
#pragma once

#include "engine/hbase/write/write_plan.h"

/* A mutation, a move or a rehearsal. It passes over scratch files. */
struct edit {
    struct job *job;
    struct arena *arena; /* of the rules */
    struct table_rules rules;
    struct probe_request request;
    /* Without a mutation, it is a move from the request's first column to its second, or the rehearsal of a
     * write to its only column. */
    const struct mutation *mutation;
    bool keep_target;
    bool knows_sight; /* the request's `sight` is more than a cautious guess */
    uint64_t seen;    /* a digest of the last probe */
    unsigned fruitless;
};

MUST_CHECK int edit_start(struct edit *edit, struct job *job, const struct mutation *mutation,
                          struct arena *arena);

/* Refuses what the schema does not allow, and makes sure of the time. */
MUST_CHECK int edit_prepare(struct edit *edit, const char *table);

/* Returns as the steps of plan.h do, and in any case the plan must be freed. */
MUST_CHECK int edit_plan(struct edit *edit, struct probe probe, struct arena *arena, struct plan *out);

/* Sees a prepared edit through. Unless it is a rehearsal, the caller holds the row's lock. */
MUST_CHECK int edit_run(struct edit *edit);
