/* Sending a plan so that it is applied once, and only to the row that it was made for. */
#pragma once

#include "engine/hbase/locate/meta.h"
#include "engine/hbase/write/write_plan.h"

enum verdict {
    VERDICT_NOT_APPLIED, /* the row has changed: probe it again */
    VERDICT_APPLIED,
    /* Only guard_send_all gives these. The plan is then for guard_send to see through. */
    VERDICT_NOT_SENT,
    VERDICT_IN_DOUBT,
};

/* Returns a verdict, or an error. Of those, only REASON_OUTCOME_UNKNOWN leaves open what became of it.
 * `in_doubt` tells of an earlier attempt. */
MUST_CHECK int guard_send(struct job *job, const struct table_rules *rules,
                          const struct probe_request *request, const struct plan *plan, bool in_doubt);

/* One attempt at plans without a condition of their own, in one call to their region. */
void guard_send_all(struct job *job, const struct region *region, const struct plan *plans, size_t count,
                    enum verdict *verdicts);

/* Fails as a write to the column would, for want of a permission or of the table, and writes nothing. */
MUST_CHECK int guard_rehearse(struct job *job, const char *table, struct slice row,
                              const struct column *column, struct arena *arena);
