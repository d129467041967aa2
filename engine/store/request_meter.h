/* Counts a store's requests, and times one in every few: reading the clock would be a tenth of a cached get.
 */
#pragma once

#include "engine/base/clock.h"
#include "engine/base/system/tally.h"

#define REQUESTS_PER_SAMPLE 8

struct request_gauge {
    struct tally calls;
    struct tally extra_rows; /* beyond the first of each call */
    struct tally nanoseconds;
};

struct request_meter {
    struct request_gauge reads;
    struct request_gauge writes;
    struct tally scans;
};

/* Returns what gauge_end needs. */
static inline uint64_t gauge_begin(struct request_gauge *gauge, size_t rows)
{
    if (rows > 1)
        tally_add(&gauge->extra_rows, rows - 1);
    return tally_add(&gauge->calls, 1) % REQUESTS_PER_SAMPLE == 0 ? (uint64_t)steady_ns() : 0;
}

static inline void gauge_end(struct request_gauge *gauge, uint64_t begun)
{
    if (begun != 0)
        tally_add(&gauge->nanoseconds, ((uint64_t)steady_ns() - begun) * REQUESTS_PER_SAMPLE);
}

static inline double gauge_rows(struct request_gauge *gauge)
{
    return (double)(tally_sum(&gauge->calls) + tally_sum(&gauge->extra_rows));
}

static inline double gauge_seconds(struct request_gauge *gauge)
{
    return (double)tally_sum(&gauge->nanoseconds) / 1e9;
}
