/* A temporary directory for a store, with a clock that the test moves and syncs that cost nothing. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/system/env.h"

struct sandbox {
    struct env env;
    _Atomic int64_t now;     /* adding to it lets that much time elapse */
    _Atomic int64_t stepped; /* by how much the time of day is wrong */
    char path[PATH_MAX];
};

static inline int64_t sandbox_now(const struct env *env)
{
    return ((const struct sandbox *)env)->now + ((const struct sandbox *)env)->stepped;
}

static inline int64_t sandbox_steady(const struct env *env)
{
    return ((const struct sandbox *)env)->now;
}

static inline int sandbox_sync(const struct env *env UNUSED, int fd UNUSED)
{
    return 0;
}

static inline void sandbox_open(struct sandbox *sandbox)
{
    sandbox->env = posix_env;
    sandbox->env.now_ms = sandbox_now;
    sandbox->env.steady_ms = sandbox_steady;
    sandbox->env.sync = sandbox_sync;
    sandbox->env.sync_dir = sandbox_sync;
    sandbox->now = 1000000;
    sandbox->stepped = 0;
    const char *parent = getenv("TMPDIR");
    (void)snprintf(sandbox->path, sizeof sandbox->path, "%s/cellfs-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(sandbox->path)) {
        perror(sandbox->path);
        abort();
    }
}

static inline int sandbox_remove(const char *path, const struct stat *status UNUSED, int type UNUSED,
                                 struct FTW *place UNUSED)
{
    return remove(path);
}

static inline void sandbox_close(const struct sandbox *sandbox)
{
    nftw(sandbox->path, sandbox_remove, 16, FTW_DEPTH | FTW_PHYS);
}
