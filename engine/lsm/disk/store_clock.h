/* The clock by which an embedded store stamps versions and lets them expire. It follows the machine's clock,
 * except where that would bring expired cells back or destroy live ones:
 *
 * - When the machine's clock steps back, this one runs on by elapsed time. It runs a thousandth slow until
 * the two agree again.
 * - When the machine's clock steps forward by more than a day, this one runs on by elapsed time for ten
 * minutes, and follows only if the step has lasted.
 * - When more than a day seems to have passed while the store was closed or the machine slept, nothing can
 * tell whether that is true. The new time is used at once, but is provisional for ten minutes: it is not
 * recorded as the store's time, and nothing is removed from files by it. If the machine's clock steps back
 * meanwhile, so does this one.
 *
 * Any thread may read it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/system/env.h"
#include "engine/base/system/error_log.h"

/* A new time is trusted once it has lasted this long. */
#define CLOCK_TRIAL_MS INT64_C(600000)

struct store_clock {
    const struct env *env;
    struct error_log *errors;

    /* These are written under the lock, at most once for each millisecond of the machine's clock. */
    _Atomic int64_t machine; /* The machine's time at the last update. */
    _Atomic int64_t now;
    _Atomic int64_t trusted; /* It lags behind `now` only while `now` is provisional. */
    atomic_bool provisional;

    pthread_mutex_t lock; /* Guards the fields below. */
    int64_t steady;       /* The steady (monotonic) clock's time at the last update. */
    int64_t trial_ends;   /* When CLOCK_TRIAL_MS will have passed, on the steady clock. */
    int64_t ignored_step; /* The size of the forward step that is not yet trusted, or 0. */
    int64_t reported_lead;
};

/* `recorded` is the latest trusted time that the store has written down, or 0 for a new store. */
void store_clock_init(struct store_clock *clock, const struct env *env, struct error_log *errors,
                      int64_t recorded);

void store_clock_update(struct store_clock *clock);

/* Returns the latest time that store_clock_now has given to anyone. */
static inline int64_t store_clock_latest(struct store_clock *clock)
{
    return atomic_load(&clock->now);
}

static inline int64_t store_clock_now(struct store_clock *clock)
{
    if (clock->env->now_ms(clock->env) != atomic_load(&clock->machine))
        store_clock_update(clock);
    return store_clock_latest(clock);
}

/* Returns the time to record in the log and the manifest. A reopened store's clock never starts earlier. */
static inline int64_t store_clock_trusted(struct store_clock *clock)
{
    return atomic_load(&clock->trusted);
}

/* Returns a time that both the store's and the machine's clock have reached. Flushes and compactions remove
 * only what has expired by then. */
int64_t store_clock_purge_time(struct store_clock *clock);
