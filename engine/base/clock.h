/* The clock for timeouts and deadlines. Cell timestamps use the time of day, which comes from env.h. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define MICROS_PER_SECOND INT64_C(1000000)

/* Cancelling a call wakes no thread, so a waiting thread polls the `cancelled` flag at this interval. */
#define CANCEL_POLL_MS 40

/* Reads a clock that never goes back. It also runs while the machine is suspended, as TTLs do. */
static inline int64_t steady_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t steady_us(void)
{
    return steady_ns() / 1000;
}

static inline int64_t steady_ms(void)
{
    return steady_ns() / 1000000;
}

static inline struct timespec time_in_ms(clockid_t clock, int64_t ms)
{
    struct timespec time;
    clock_gettime(clock, &time);
    const int64_t ns = time.tv_nsec + ms % 1000 * 1000000;
    return (struct timespec){time.tv_sec + ms / 1000 + ns / 1000000000, ns % 1000000000};
}

/* Waits on the condition variable for at most `ms`. Returns 0, or ETIMEDOUT. */
static inline int condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t ms)
{
    const struct timespec until = time_in_ms(CLOCK_MONOTONIC, ms);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
