/* Changing the catalog: edit a draft, make it durable in the manifest, and only then show it to readers. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Edits a draft of the catalog. Returns 0 to commit it, COMMIT_NOTHING to leave all as it was, or a failure.
 */
typedef int catalog_edit_fn(struct lsm *lsm, struct catalog *edited, const void *context, struct error *err);

enum {
    COMMIT_NOTHING = 1,
    COMMIT_IN_MEMORY, /* the change is none of the manifest's business */
};

/* The edit runs under commit_lock. When this returns, no reader is left in the catalog before. */
MUST_CHECK int lsm_commit(struct lsm *lsm, catalog_edit_fn *edit, const void *context, struct error *err);

/* Commits like lsm_commit, for the edit that makes the call's own change, which the listeners hear of in its
 * place among the writes. */
MUST_CHECK int lsm_commit_for_call(struct lsm *lsm, catalog_edit_fn *edit, const void *context,
                                   struct call *call);

/* Derives what the store keeps beside its catalog. */
void lsm_recount_locked(struct lsm *lsm);
