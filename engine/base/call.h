/* What travels with one request: who is asking, how it may wait, and how it failed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "engine/base/error.h"
#include "engine/base/identity.h"

struct call {
    /* The store refuses a call without an identity. It must outlive what the call opens. */
    const struct identity *identity;
    /* Lets the call name SCRATCH_FAMILY, which exists only for the filesystem. */
    bool sees_scratch;
    /* Fail with EAGAIN, having changed nothing, rather than wait for a peer, a sync or room, or work for
     * long. Reading a local disk does not count as waiting. */
    bool no_wait;
    /* Any thread may set it. A call that waits or works for long then fails with EINTR within 100 ms. */
    atomic_bool cancelled;
    /* Handed to the change listener, so that an entrance can know its own changes. */
    void *origin;
    struct announcement *announcement; /* This is the store's, while a change is being made. */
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
