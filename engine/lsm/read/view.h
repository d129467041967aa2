/* Read views of the embedded store. */
#pragma once

#include "engine/store/store_ops.h"

/* This is the entry `open_view` of struct store_ops. */
MUST_CHECK int lsm_open_view(struct store *store, const struct view_request *request, struct store **out,
                             struct call *call);
