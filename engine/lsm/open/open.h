/* The embedded store: a log-structured merge tree in a data directory. */
#pragma once

#include "engine/store/store.h"

MUST_CHECK int lsm_open(const char *path, const struct store_options *options, struct store **out,
                        struct error *err);
