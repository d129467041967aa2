/* What each-sync.sh puts around the engine's syncs. The one at the FILE:LINE in CELLFS_DROP is left out. */
#pragma once

#include <stdlib.h>
#include <string.h>

static inline int is_dropped(const char *site)
{
    const char *dropped = getenv("CELLFS_DROP");
    return dropped && strcmp(dropped, site) == 0;
}

#define DROPPABLE(site, sync, ...) (is_dropped(site) ? 0 : sync(__VA_ARGS__))
