/* Locks as the store uses them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "engine/base/clock.h"

/* For a lock held so briefly that spinning a little beats sleeping. */
#define ADAPTIVE_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)
#define PLAIN_LOCK ((pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER)

/* Takes the lock if that takes no more than a millisecond. */
static inline bool lock_soon(pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) == 0)
        return true;
    const struct timespec until = time_in_ms(CLOCK_REALTIME, 1);
    return pthread_mutex_timedlock(lock, &until) == 0;
}
