/* Works out what a change makes of the columns that were probed, and says that in HBase's terms: puts and
 * delete markers, all with timestamps. Nothing here waits. */
#pragma once

#include "engine/hbase/write/read_before_write.h"
#include "engine/model/mutation.h"

/* Besides 0 and an error, each step may find the probe wanting. */
enum {
    PLAN_NEEDS_ALL_MARKS = 1,
    PLAN_NEEDS_ALL_VALUES,
};

struct plan {
    const struct cluster *cluster;
    const char *table;
    struct slice row;
    struct probe probe;
    int64_t now;
    uint64_t token; /* see lineage.h */
    struct arena *arena;
    struct error *err;

    bool conditional;
    const struct history *moved_to; /* if a move gives versions to a column that has none */
    /* The cell blocks that plan_finish makes, and the number of cells in each. */
    struct buffer markers;
    struct buffer puts;
    size_t marker_count;
    size_t put_count;
    struct buffer grants;   /* a slice for each put: see struct key_value */
    struct buffer suspects; /* see suspects.h */
};

/* EFBIG for a cell that the cluster would refuse. */
MUST_CHECK int table_check_cell(const struct cluster *cluster, const char *table, struct slice row,
                                const struct cell *cell, struct error *err);

MUST_CHECK int plan_condition(struct plan *plan, const struct condition *condition);
MUST_CHECK int plan_operation(struct plan *plan, const struct operation *operation);

/* As store_move. */
MUST_CHECK int plan_move(struct plan *plan, const struct column *from, const struct column *to,
                         bool keep_target);

/* Fails as a change to the column would, and plans a write that changes nothing. */
MUST_CHECK int plan_rehearsal(struct plan *plan, const struct column *column);

MUST_CHECK int plan_finish(struct plan *plan);
void plan_free(struct plan *plan);

static inline bool plan_is_empty(const struct plan *plan)
{
    return plan->marker_count + plan->put_count == 0;
}

/* The `ttl_ms` of a write that keeps the cell's expiry. */
static inline int64_t ttl_left(const struct cell *cell, int64_t now)
{
    return cell->expires == NEVER ? 0 : MAX(cell->expires - now, 1);
}
