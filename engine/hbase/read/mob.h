/* Corrects the sizes of values in MOB (large object) families. There a flush replaces each large value by a
 * reference, and a read that asks only for sizes gets the size of the reference. */
#pragma once

#include "engine/hbase/read/read_plan.h"

/* Gives each cell that may be such a reference its true size, by reading it whole. The caller must own the
 * cells of the rows. */
MUST_CHECK int mob_correct_sizes(struct rpc_context *rpc, const char *table, const struct row *rows,
                                 size_t count);
