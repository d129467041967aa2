/* Bringing a data directory back as it was: the manifest, and then the log. */
#pragma once

#include "engine/lsm/lsm.h"

/* Gives the store its catalog and log. In an empty directory it starts a new store. */
MUST_CHECK int lsm_recover(struct lsm *lsm, struct error *err);
