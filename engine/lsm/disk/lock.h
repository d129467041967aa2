/* The kinds of mutex that the store uses. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "engine/base/clock.h"

/* An adaptive lock spins a little before it sleeps, which suits a lock that is held very briefly. */
#define ADAPTIVE_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)
#define PLAIN_LOCK ((pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER)

/* Waits up to a millisecond for the lock. Returns true if the caller now holds the lock. */
static inline bool lock_soon(pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) == 0)
        return true;
    const struct timespec until = time_in_ms(CLOCK_REALTIME, 1);
    return pthread_mutex_timedlock(lock, &until) == 0;
}
