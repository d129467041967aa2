/* Recovers a data directory's state from the manifest, and then from the log. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Loads the catalog and replays the log, or creates a new store in an empty directory. `time` gets the latest
 * time that the store has trusted. */
MUST_CHECK int lsm_recover(struct lsm *lsm, int64_t *time, struct error *err);
