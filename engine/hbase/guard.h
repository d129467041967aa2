/* Sending a plan so that it is applied once, and only to the row that it was made for. */
#pragma once

#include "engine/hbase/plan.h"

enum verdict {
    VERDICT_NOT_APPLIED, /* the row has changed: probe it again */
    VERDICT_APPLIED,
};

/* Returns a verdict, or an error. Of those, only REASON_OUTCOME_UNKNOWN leaves open what became of it. */
MUST_CHECK int guard_send(struct job *job, const struct table_rules *rules,
                          const struct probe_request *request, const struct plan *plan);

/* Fails as a write to the column would, for want of a permission or of the table, and writes nothing. */
MUST_CHECK int guard_rehearse(struct job *job, const char *table, struct slice row,
                              const struct column *column, struct arena *arena);
