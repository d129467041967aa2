/* A disk in memory, with a clock, behind the engine's seam. It promises what POSIX does and no more: content
 * is durable once its file is synced, and a name once its directory is. Any thread may use it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/buffer.h"
#include "engine/base/system/env.h"
#include "tests/support/random.h"

enum sim_call {
    SIM_OPEN,
    SIM_SIZE,
    SIM_READ,
    SIM_MAP,
    SIM_LIST,
    SIM_LOCK,
    SIM_SPACE,
    /* From here on they change the disk. */
    SIM_CREATE,
    SIM_WRITE,
    SIM_ALLOCATE,
    SIM_TRUNCATE,
    SIM_SYNC,
    SIM_MAKE_DIR,
    SIM_SYNC_DIR,
    SIM_RENAME,
    SIM_REMOVE,
    SIM_CALLS,
};

struct sim {
    struct env env;
    _Atomic int64_t now;
    bool refuses_maps; /* as a filesystem that copies on write does */
    /* If set, it runs before each call, and may fail it by returning a negative errno. A write that fails is
     * half done. So may a rename be, which with EIO takes effect. */
    int (*watch)(void *context, enum sim_call call, const char *path);
    void *context;

    pthread_mutex_t lock; /* guards the rest */
    struct buffer files;
    struct buffer names;
    struct buffer durable_names;
    struct buffer unsynced_changes; /* of names, oldest first */
    struct buffer handles;
};

const char *sim_call_name(enum sim_call call);

/* It has only the directory "/". */
struct sim *sim_new(void);

/* Returns how many descriptors and mappings were left open. */
size_t sim_free(struct sim *sim);

/* The disk that the next process would find if this one were killed now. */
struct sim *sim_copy(struct sim *sim);

/* Loses, tears and reorders what was not synced. Nothing may be open. */
void sim_cut_power(struct sim *sim, struct random *random);

/* Of the paths that match, as in fnmatch. */
size_t sim_count_names(struct sim *sim, const char *pattern);

/* Whether this thread is inside a simulated disk, whose allocations are none of the engine's. */
bool sim_is_working(void);
