/* A counter that many threads raise at once without sharing a cache line. Zero is a valid start. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#define TALLY_SHARDS 16

struct tally {
    struct {
        _Atomic uint64_t count;
        char apart[56];
    } shards[TALLY_SHARDS];
};

static inline _Atomic uint64_t *tally_shard(struct tally *tally)
{
    return &tally->shards[(unsigned)sched_getcpu() % TALLY_SHARDS].count;
}

/* Returns what this processor's share was before. */
static inline uint64_t tally_add(struct tally *tally, uint64_t amount)
{
    return atomic_fetch_add_explicit(tally_shard(tally), amount, memory_order_relaxed);
}

static inline uint64_t tally_sum(struct tally *tally)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < TALLY_SHARDS; i++)
        sum += atomic_load(&tally->shards[i].count);
    return sum;
}
