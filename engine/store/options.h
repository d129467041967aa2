/* The options with which a store is opened. engine/open/open.h parses them. */
#pragma once

#include "engine/base/system/env.h"
#include "engine/base/system/error_log.h"
#include "engine/store/access.h"
#include "engine/store/cluster_options.h"

/* Zero is the default for every field. */
struct store_options {
    bool read_only;        /* Every change fails with EROFS, and no file is touched. */
    uint64_t memory_bytes; /* The budget for memstores, caches, imports and scans. The default is 256 MiB. */
    bool fixed_cache; /* Gives the cache `cache_percent` of the budget. By default it gets what is unused. */
    unsigned cache_percent;
    bool reset_clock;         /* Resets a data directory's clock to the machine's time, even backwards. */
    int64_t lock_wait_ms;     /* How long to wait for another process to release the data directory. */
    struct error_log *errors; /* Gets the failures of background work. It must outlive the store. */
    const struct env *env;
    /* Makes tests deterministic: flushes, compactions and splits then happen only when a write needs memory,
     * and on ADMIN_BACKGROUND_WORK. */
    bool no_background_threads;
    struct access access;
    struct cluster_options cluster;
};
