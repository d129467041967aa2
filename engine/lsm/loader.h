/* Bulk loading: an entry of struct store_ops. */
#pragma once

#include "engine/store.h"

MUST_CHECK int lsm_load(struct store *store, const char *table, const struct load *load, struct loader **out,
                        struct call *call);
