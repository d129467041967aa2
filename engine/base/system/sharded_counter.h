/* A counter that many threads can increment with little contention. It is split into shards, chosen by
 * processor and each in its own cache line. A zeroed struct counts 0. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#include "engine/base/compiler.h"

#define COUNTER_SHARDS 16

struct sharded_counter {
    struct {
        _Atomic uint64_t count;
        char padding[CACHE_LINE_BYTES - sizeof(uint64_t)];
    } shards[COUNTER_SHARDS];
};

static inline _Atomic uint64_t *sharded_counter_shard(struct sharded_counter *counter)
{
    return &counter->shards[(unsigned)sched_getcpu() % COUNTER_SHARDS].count;
}

/* Adds to the shard of the current processor, and returns that shard's previous count. */
static inline uint64_t sharded_counter_add(struct sharded_counter *counter, uint64_t amount)
{
    return atomic_fetch_add_explicit(sharded_counter_shard(counter), amount, memory_order_relaxed);
}

static inline uint64_t sharded_counter_sum(struct sharded_counter *counter)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < COUNTER_SHARDS; i++)
        sum += atomic_load(&counter->shards[i].count);
    return sum;
}
