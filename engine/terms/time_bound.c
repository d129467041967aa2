#include "engine/terms/time_bound.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "engine/base/text/number.h"

#define DATE_DIGITS 8     /* The length of a date such as 20250301. */
#define SECONDS_DIGITS 10 /* The length of a time in seconds, as `date +%s` prints it. */

/* Finds the local midnight with which the day of `time_ms` began. */
static bool start_of_day(int64_t time_ms, int64_t *ms)
{
    const time_t seconds = time_ms / 1000;
    struct tm local;
    char date[sizeof "2025-03-01"];
    return localtime_r(&seconds, &local) && strftime(date, sizeof date, "%F", &local) > 0 &&
           parse_timestamp(slice_of(date), ms);
}

static bool parse_relative(struct slice text, int64_t now, int64_t *ms)
{
    if (slice_is(text, "today"))
        return start_of_day(now, ms);
    if (slice_is(text, "yesterday"))
        return start_of_day(now, ms) && start_of_day(*ms - 1, ms);
    int64_t span_ms;
    if (!parse_duration(text, 0, &span_ms) || text.data[text.len - 1] <= '9')
        return false;
    *ms = now - span_ms;
    return true;
}

static bool parse_with_unit(struct slice text, int64_t *ms)
{
    if (text.len > 1 && text.data[0] == '@')
        return text.data[text.len - 1] <= '9' && parse_duration(slice_tail(text, 1), 1000, ms);
    return text.len > 2 && slice_is(slice_tail(text, text.len - 2), "ms") &&
           parse_int64(slice_head(text, text.len - 2), ms);
}

static int refuse_date(int64_t number, struct error *err)
{
    char date[32];
    int64_t ms;
    (void)snprintf(date, sizeof date, "%04d-%02d-%02d", (int)(number / 10000), (int)(number / 100 % 100),
                   (int)(number % 100));
    return error_set(err, -EINVAL, "this looks like a date; write %s, or %" PRId64 "ms for milliseconds",
                     parse_timestamp(slice_of(date), &ms) ? date : "it as YYYY-MM-DD", number);
}

int time_bound_parse(struct slice text, int64_t now, int64_t *ms, struct error *err)
{
    const bool is_number = parse_int64(text, ms) && text.data[0] >= '0';
    if (is_number && text.len == DATE_DIGITS)
        return refuse_date(*ms, err);
    if (is_number && text.len == SECONDS_DIGITS)
        return error_set(err, -EINVAL,
                         "this looks like seconds; write @%" PRId64 ", or %" PRId64 "ms for milliseconds",
                         *ms, *ms);
    if (parse_timestamp(text, ms) || parse_with_unit(text, ms))
        return 0;
    if (parse_relative(text, now, ms))
        return 1;
    return error_set(
        err, -EINVAL,
        "expected milliseconds, @SECONDS, ISO 8601 such as 2025-03-01 or 2025-03-01T12:00Z, today, "
        "yesterday, or how long ago, as in 90m, 12h or 7d");
}
