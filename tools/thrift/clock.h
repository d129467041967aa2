#pragma once

#include <stdint.h>
#include <time.h>

#define MICROS_PER_SECOND INT64_C(1000000)

static inline int64_t monotonic_micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000;
}
