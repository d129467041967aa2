/* Finds, prepares and unmounts the directory on which a store is mounted. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "engine/base/error.h"

struct path {
    char text[PATH_MAX];
};

/* Makes a path absolute, and resolves its symbolic links. The path need not exist, and may be a dead
 * mount. */
MUST_CHECK int path_resolve(const char *path, struct path *out, struct error *err);

/* Returns true if `path` is `directory` or lies inside it. Both must be resolved. */
bool path_is_within(const char *path, const char *directory);

/* Makes the missing parents of a resolved path, and with `itself` the path's own directory too. */
MUST_CHECK int path_make_directories(const char *path, bool itself, struct error *err);

/* Returns true if the topmost mount at this resolved path is a store. `source` gets the store's address. */
bool mount_point_find(const char *path, struct path *source);

/* Returns true if the data directory at the resolved path `source` is mounted, and sets `mount_point`. */
bool mount_point_of(const char *source, struct path *mount_point);

/* Resolves a path as a user typed it, and fails unless a store is mounted there. */
MUST_CHECK int mount_point_require(const char *typed, struct path *mount_point, struct path *source,
                                   struct error *err);

/* Returns true if the daemon of the mount at `path` is gone. */
bool mount_point_is_dead(const char *path);

/* Unmounts `path`. With `lazily`, that succeeds even while the mount is in use. */
MUST_CHECK int mount_point_unmount(const char *path, bool lazily, struct error *err);
