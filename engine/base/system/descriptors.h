/* Divides the process's limit of open files. Each part of cellfs that holds many files takes a fixed share,
 * so that no part can use up the descriptors of another. */
#pragma once

#include <sys/resource.h>

#include "engine/base/compiler.h"

/* Returns the process's limit divided by `divisor`, but at least 1 and at most `most`. */
static inline unsigned descriptor_share(unsigned divisor, unsigned most)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (unsigned)MAX(MIN(limit.rlim_cur / divisor, most), 1);
}
