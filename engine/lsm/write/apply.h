/* Turns a mutation's operations into edits. Which versions survive is decided here, at the write, so that no
 * later flush, compaction or expiry can change what a read returns.
 *
 * Most writes read nothing. Readers count VERSIONS themselves, and as long as versions are only added, an old
 * one that was pushed out stays out. It could return only if a newer one went away. So whenever a single
 * version is deleted, or a column has versions with a TTL, what was pushed out is put under a floor. Under
 * MIN_VERSIONS a version's fate depends on its neighbours, so such a column is "restated" instead: it gets a
 * floor of NEVER, and all remaining versions are written again. */
#pragma once

#include "engine/lsm/write/cell_history.h"

/* Tests the condition and applies the operations. */
MUST_CHECK int apply_mutation(struct transaction *transaction, struct table *table,
                              const struct mutation *mutation, struct error *err);

/* Writes one version. A timestamp of NEVER asks for the next automatic one, and is replaced by it. `base` is
 * as in memstore_add_put. */
MUST_CHECK int apply_put(const struct target *target, struct slice qualifier, struct version *version,
                         const struct edit *base, struct error *err);

/* Fails with EINVAL, because the column has a version at the highest timestamp and no automatic one can
 * follow it. */
int apply_refuse_last_timestamp(const struct family_schema *family, struct slice qualifier,
                                struct error *err);

/* Deletes the versions up to `floor` from one column or, if `qualifier` is NULL, from all of the target's
 * columns. */
MUST_CHECK int apply_delete(const struct target *target, const struct slice *qualifier, int64_t floor,
                            struct error *err);

/* Gives these versions, which are newest first, to a column that has just been deleted. */
MUST_CHECK int apply_fill(const struct target *target, struct slice qualifier, const struct version *versions,
                          size_t count, struct error *err);

/* Deletes the column, and writes these versions into it again. */
MUST_CHECK int apply_restate(const struct target *target, struct slice qualifier,
                             const struct version *versions, size_t count, struct error *err);
