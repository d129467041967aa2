/* Locks and waits as the store uses them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* For a lock held so briefly that spinning a little beats sleeping. */
#define BRIEF_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)
#define PLAIN_LOCK ((pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER)

/* How often a waiting call looks whether it was cancelled. */
#define CANCEL_POLL_MS 50

static inline struct timespec time_in_ms(clockid_t clock, int64_t ms)
{
    struct timespec time;
    clock_gettime(clock, &time);
    const int64_t ns = time.tv_nsec + ms % 1000 * 1000000;
    return (struct timespec){time.tv_sec + ms / 1000 + ns / 1000000000, ns % 1000000000};
}

/* Takes the lock if that takes no more than a millisecond. */
static inline bool lock_soon(pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) == 0)
        return true;
    const struct timespec until = time_in_ms(CLOCK_REALTIME, 1);
    return pthread_mutex_timedlock(lock, &until) == 0;
}

static inline void condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

static inline void condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t ms)
{
    const struct timespec until = time_in_ms(CLOCK_MONOTONIC, ms);
    pthread_cond_timedwait(condition, lock, &until);
}
