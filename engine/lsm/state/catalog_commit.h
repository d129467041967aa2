/* A commit changes the catalog. It edits a copy, makes that durable in the manifest, and only then shows it
 * to readers. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Edits a copy of the catalog. Returns 0 to commit it, one of the COMMIT_ values, or a negative errno. */
typedef int catalog_edit_fn(struct lsm *lsm, struct catalog *edited, const void *context, struct error *err);

enum {
    COMMIT_NOTHING = 1,
    COMMIT_IN_MEMORY, /* Publish the change without a new manifest, which would not record it anyway. */
};

/* Runs the edit under the commit lock. When this returns, no reader uses the previous catalog any more. */
MUST_CHECK int lsm_commit(struct lsm *lsm, catalog_edit_fn *edit, const void *context, struct error *err);

/* Commits like lsm_commit, and also notifies the listeners of the call's change, in order with the writes. */
MUST_CHECK int lsm_commit_for_call(struct lsm *lsm, catalog_edit_fn *edit, const void *context,
                                   struct call *call);

/* Recomputes from the catalog how much is unflushed, and how much disk space a compaction may need. */
void lsm_recount_locked(struct lsm *lsm);
