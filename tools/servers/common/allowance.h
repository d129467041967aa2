/* The memory of calls and replies on their way, which must not grow with the number of clients.
 *
 * Each connection has a little of its own, so nothing holds up a small call. Larger ones draw on a common
 * pool. One connection at a time has the turn, with which it takes what it needs; so the largest call can
 * pass, and those that wait with half a call cannot block each other for good. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "engine/base/compiler.h"

struct allowance {
    pthread_mutex_t mutex; /* guards the rest, but `waiting` may be read without it */
    pthread_cond_t freed;
    size_t drawn_bytes;
    bool turn_taken;
    atomic_size_t waiting;
};

void allowance_init(struct allowance *allowance);
void allowance_destroy(struct allowance *allowance);

enum share_use {
    SHARE_CALL,
    SHARE_REPLY,
    SHARE_USES,
};

/* One connection's part. Start with {.allowance = ...}. */
struct share {
    struct allowance *allowance;
    size_t needed_bytes[SHARE_USES];
    size_t drawn_bytes;
    bool has_turn;
};

/* Waits until the share covers `bytes` for this use. It shrinks only when it is released. */
void share_cover(struct share *share, enum share_use use, size_t bytes);
void share_release(struct share *share);

/* Whether it has more than the connection's own. */
static inline bool share_is_drawn(const struct share *share)
{
    return share->has_turn || share->drawn_bytes > 0;
}

/* Whether another connection waits for memory such as it has. */
static inline bool share_is_wanted(const struct share *share)
{
    return share_is_drawn(share) && atomic_load(&share->allowance->waiting) > 0;
}
