/* A lock with one condition, for a caller and the threads that work ahead of it or behind it. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "engine/base/call.h"

#define MONITOR_PATIENCE_NS 50000000

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

static inline void monitor_init(struct monitor *monitor)
{
    *monitor = (struct monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

static inline void monitor_destroy(struct monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

static inline void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

static inline void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

/* Wakes all who wait. */
static inline void monitor_signal(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

static inline void monitor_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

/* Nobody signals that a call is cancelled, so this wait also ends by itself, to look. */
static inline MUST_CHECK int monitor_wait_for_call(struct monitor *monitor, struct call *call)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += MONITOR_PATIENCE_NS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until);
    return call_check_cancelled(call);
}
