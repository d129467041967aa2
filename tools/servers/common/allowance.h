/* An allowance limits the memory of the calls and replies that a server has in flight, however many clients
 * it has.
 *
 * Each connection has a little memory of its own, so a small call never waits. A larger call draws on a
 * common pool. If the pool is not enough, one connection at a time may exceed it by whatever it needs. We say
 * that it has the turn. Thus the largest call can pass, and connections that each hold half a call cannot
 * block each other for ever. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "engine/base/compiler.h"

struct allowance {
    pthread_mutex_t mutex; /* The mutex guards the other fields, but `waiting` may be read without it. */
    pthread_cond_t freed;
    size_t drawn_bytes;
    bool turn_taken;
    atomic_size_t waiting;
};

#define ALLOWANCE_INITIALIZER                                                                                \
    {                                                                                                        \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER                                \
    }

enum share_use {
    SHARE_CALL,
    SHARE_REPLY,
    SHARE_USES,
};

/* A share is one connection's part of the allowance. The caller sets `allowance`, and leaves the rest
 * zero. */
struct share {
    struct allowance *allowance;
    size_t needed_bytes[SHARE_USES];
    size_t drawn_bytes;
    bool has_turn;
};

/* Waits until the share covers `bytes` for this use. A share shrinks only when it is released. */
void share_cover(struct share *share, enum share_use use, size_t bytes);
void share_release(struct share *share);

/* Returns true if the share holds more than the connection's own memory. */
static inline bool share_is_drawn(const struct share *share)
{
    return share->has_turn || share->drawn_bytes > 0;
}

/* Returns true if the share holds common memory while another connection waits for some. */
static inline bool share_is_wanted(const struct share *share)
{
    return share_is_drawn(share) && atomic_load(&share->allowance->waiting) > 0;
}
