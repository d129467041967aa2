/* Finding, preparing and clearing the directory on which a store is mounted. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "engine/base/error.h"

struct path {
    char text[PATH_MAX];
};

/* The absolute path without links. It need not exist, and may be a dead mount. */
MUST_CHECK int path_resolve(const char *path, struct path *out, struct error *err);

/* Both are resolved. A directory lies within itself. */
bool path_is_within(const char *path, const char *directory);

/* Makes the directories that lead to a resolved path, and with `itself` that one too. */
MUST_CHECK int path_make_directories(const char *path, bool itself, struct error *err);

/* Whether a store is mounted on top at this resolved path. `source` gets its address. */
bool mount_point_find(const char *path, struct path *source);

/* The other way round: where the store at this resolved path is mounted. */
bool mount_point_of(const char *source, struct path *mount_point);

/* Resolves a path as a user typed it, and fails unless a store is mounted there. */
MUST_CHECK int mount_point_require(const char *typed, struct path *mount_point, struct path *source,
                                   struct error *err);

/* Whether its daemon is gone. */
bool mount_point_is_dead(const char *path);

/* With `lazily`, also while it is in use. */
MUST_CHECK int mount_point_unmount(const char *path, bool lazily, struct error *err);
