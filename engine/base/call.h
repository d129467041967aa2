/* What travels with one request: how it may wait, and how it failed. Zero is a valid start. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "engine/base/error.h"

struct call {
    /* Fail with EAGAIN, having changed nothing, rather than wait for a peer, a sync or room, or work for
     * long. Reading a local disk does not count as waiting. */
    bool no_wait;
    /* Any thread may set it. A call that waits or works for long then fails with EINTR within 100 ms. */
    atomic_bool cancelled;
    /* Handed to the change listener, so that an entrance can know its own changes. */
    void *origin;
    struct error error;
};

static inline MUST_CHECK int call_check_cancelled(struct call *call)
{
    if (atomic_load_explicit(&call->cancelled, memory_order_relaxed))
        return error_set(&call->error, -EINTR, "cancelled");
    return 0;
}

/* To be asked before each wait. */
static inline MUST_CHECK int call_may_wait(struct call *call)
{
    if (call->no_wait)
        return error_set(&call->error, -EAGAIN, "the call would have to wait");
    return call_check_cancelled(call);
}
