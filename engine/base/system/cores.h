#pragma once

#include <sched.h>

/* Returns how many cores this thread may run on. */
static inline size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}
