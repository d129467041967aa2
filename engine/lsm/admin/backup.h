#pragma once

#include "engine/lsm/state/lsm.h"

MUST_CHECK int lsm_backup(struct store *store, const char *path, struct backup_report *report,
                          struct call *call);

/* Comes before each change that a user makes. A backup that is changed becomes a store of its own, which no
 * later backup replaces. Whatever makes the change durable syncs the directory first. */
MUST_CHECK int backup_detach_locked(struct lsm *lsm, struct error *err);
MUST_CHECK int backup_detach(struct lsm *lsm, struct error *err);
