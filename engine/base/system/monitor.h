/* A monitor is a mutex with one condition variable. It coordinates a caller with its worker threads. */
#pragma once

#include <pthread.h>

#include "engine/base/call.h"
#include "engine/base/clock.h"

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

/* Wakes all waiting threads. */
static inline void monitor_signal(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

static inline void monitor_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

/* Waits for monitor_signal, but at most CANCEL_POLL_MS. It fails if the call has been cancelled. */
static inline MUST_CHECK int monitor_wait_for_call(struct monitor *monitor, struct call *call)
{
    condition_wait_ms(&monitor->changed, &monitor->mutex, CANCEL_POLL_MS);
    return call_check_cancelled(call);
}
