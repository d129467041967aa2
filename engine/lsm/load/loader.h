/* Bulk loading: an entry of struct store_ops. */
#pragma once

#include "engine/store/store_ops.h"

MUST_CHECK int lsm_load(struct store *store, const char *table, const struct load *load,
                        struct bulk_writer **out, struct call *call);
