/* Recovers a data directory's state from the manifest, and then from the log. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Gives the store its catalog and log. In an empty directory it starts a new store. `time` gets the latest
 * time that the store has trusted. */
MUST_CHECK int lsm_recover(struct lsm *lsm, int64_t *time, struct error *err);
