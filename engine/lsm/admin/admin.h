/* Administration: an entry of struct store_ops. */
#pragma once

#include "engine/store/store.h"

MUST_CHECK int lsm_administer(struct store *store, const struct admin *request, struct call *call);
