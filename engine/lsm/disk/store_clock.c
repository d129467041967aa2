#include "engine/lsm/disk/store_clock.h"

#include <inttypes.h>

#include "engine/lsm/disk/lock.h"

#define MINUTE_MS INT64_C(60000)
#define LARGE_STEP_MS (24 * 60 * MINUTE_MS)

/* Both clocks are rounded to milliseconds, so they disagree by this much without any step. */
#define ROUNDING_MS 2

/* While the store's clock is ahead, it loses one millisecond in each period of this length. */
#define SLEW_PERIOD_MS 1000

static void report(const struct store_clock *clock, const char *before, int64_t ms, const char *after)
{
    struct error notice;
    error_describe(&notice, 0, REASON_NONE, "%s %" PRId64 " minutes %s", before,
                   (ms + MINUTE_MS / 2) / MINUTE_MS, after);
    error_log_add(clock->errors, "clock", notice.message);
}

/* Returns true if the store's clock should jump to the machine's clock, which is `step` ms ahead. */
static bool follows_step_locked(struct store_clock *clock, int64_t step)
{
    if (step <= LARGE_STEP_MS) {
        if (clock->ignored_step != 0)
            report(clock, "the machine's clock has taken back its step of", clock->ignored_step,
                   "forward, and nothing expired by it");
        clock->ignored_step = 0;
        return true;
    }
    if (imaxabs(step - clock->ignored_step) > LARGE_STEP_MS) {
        clock->ignored_step = step;
        clock->trial_ends = clock->steady + CLOCK_TRIAL_MS;
        report(clock, "the machine's clock has stepped", step,
               "forward; the store follows if that lasts for ten minutes");
    }
    if (clock->steady <= clock->trial_ends)
        return false;
    clock->ignored_step = 0;
    report(clock, "the store has followed the machine's clock", step, "forward");
    return true;
}

static void report_lead_locked(struct store_clock *clock, int64_t lead)
{
    if (lead > clock->reported_lead + MINUTE_MS) {
        report(clock, "the machine's clock was set back, and the store's is", lead,
               "ahead of it; TTLs run by elapsed time, but new versions get the store's time; if the "
               "machine's is right, mount once with -o reset_clock");
        clock->reported_lead = lead;
    }
    clock->reported_lead = MAX(MIN(clock->reported_lead, lead), 0);
}

static void begin_provisional_locked(struct store_clock *clock)
{
    clock->provisional = true;
    clock->trial_ends = clock->steady + CLOCK_TRIAL_MS;
}

static void update_locked(struct store_clock *clock)
{
    /* Read the machine's clock first. A pause between the two reads then looks like a small step back, which
     * changes nothing. */
    const int64_t machine = clock->env->now_ms(clock->env);
    const int64_t steady = clock->env->steady_ms(clock->env);
    const int64_t before = clock->steady;
    const int64_t elapsed = MAX(steady - before, 0);
    clock->steady = steady;

    /* Do not trust a long elapsed time yet: after a suspend it comes from the fallible hardware clock. */
    int64_t trusted = clock->trusted;
    if (elapsed > LARGE_STEP_MS)
        begin_provisional_locked(clock);
    else
        trusted += elapsed;

    int64_t now = clock->now + elapsed;
    if (clock->provisional && machine < now - MINUTE_MS) {
        report(clock, "the machine's clock has stepped", now - machine,
               "back; the store had not yet trusted it, and nothing was removed by it");
        now = MAX(trusted, machine);
        clock->provisional = false;
        if (now - trusted > LARGE_STEP_MS)
            begin_provisional_locked(clock);
    } else if (machine < now && machine >= now - ROUNDING_MS) {
        now = MAX(machine, clock->now);
    } else if (machine < now && elapsed > 0) {
        now -= steady / SLEW_PERIOD_MS - before / SLEW_PERIOD_MS;
    }
    if (follows_step_locked(clock, machine - now))
        now = MAX(now, machine);
    report_lead_locked(clock, now - machine);

    clock->provisional = clock->provisional && steady <= clock->trial_ends;
    clock->now = now;
    clock->trusted = clock->provisional ? MIN(trusted, now) : now;
    clock->machine = machine; /* This comes last, since it tells readers that `now` is up to date. */
}

void store_clock_update(struct store_clock *clock)
{
    pthread_mutex_lock(&clock->lock);
    update_locked(clock);
    pthread_mutex_unlock(&clock->lock);
}

void store_clock_init(struct store_clock *clock, const struct env *env, struct error_log *errors,
                      int64_t recorded)
{
    const int64_t machine = env->now_ms(env);
    *clock = (struct store_clock){.env = env,
                                  .errors = errors,
                                  .machine = machine,
                                  .now = MAX(recorded, machine),
                                  .trusted = MAX(recorded, machine),
                                  .lock = ADAPTIVE_LOCK,
                                  .steady = env->steady_ms(env)};
    if (recorded > 0 && machine - recorded > LARGE_STEP_MS) {
        clock->trusted = recorded;
        begin_provisional_locked(clock);
    }
    report_lead_locked(clock, recorded - machine);
}

int64_t store_clock_purge_time(struct store_clock *clock)
{
    pthread_mutex_lock(&clock->lock);
    update_locked(clock);
    const int64_t time = MAX(MIN(clock->trusted, clock->machine), 0);
    pthread_mutex_unlock(&clock->lock);
    return time;
}
