/* Turns operations into edits. History is settled here, when it is written, so that no later flush,
 * compaction or expiry can change what a read returns.
 *
 * Most writes read nothing: readers count VERSIONS, and while versions only come, one that was pushed out
 * stays out. It could return only if a newer one went. So whenever a version is deleted on its own, or a
 * column has versions with a TTL, what was pushed out is put under a floor. Under MIN_VERSIONS, where a
 * version's fate depends on its neighbours, such a column is restated instead: a floor of NEVER, and then all
 * that is left. */
#pragma once

#include "engine/lsm/write/column_history.h"

/* Tests the condition and applies the operations. */
MUST_CHECK int apply_mutation(struct transaction *transaction, struct table *table,
                              const struct mutation *mutation, struct error *err);

/* Writes one version. A timestamp of NEVER asks for the next automatic one, and is replaced by it. `base` is
 * as in memstore_add_put. */
MUST_CHECK int apply_put(const struct target *target, struct slice qualifier, struct version *version,
                         const struct edit *base, struct error *err);

/* Describes the refusal of an automatic timestamp in a column that already has the highest: EINVAL. */
int apply_refuse_last_timestamp(const struct family_schema *family, struct slice qualifier,
                                struct error *err);

/* Deletes versions up to `floor` from a column, or with NULL from all of the target's. */
MUST_CHECK int apply_delete(const struct target *target, const struct slice *qualifier, int64_t floor,
                            struct error *err);

/* Gives these versions, which are newest first, to a column that has just been deleted. */
MUST_CHECK int apply_fill(const struct target *target, struct slice qualifier, const struct version *versions,
                          size_t count, struct error *err);

/* Deletes the column, and fills it. */
MUST_CHECK int apply_restate(const struct target *target, struct slice qualifier,
                             const struct version *versions, size_t count, struct error *err);
