/* Makes the nth call to a simulated disk, or the nth allocation, fail. Allocations are caught by the linker's
 * --wrap, so those inside shared libraries are not among them. */
#pragma once

#include "tests/crash/sim.h"

enum fault_kind {
    FAULT_BROKEN_DISK, /* any call, with EIO */
    FAULT_FULL_DISK,   /* a call that needs room, with ENOSPC */
    FAULT_MEMORY,      /* an allocation, or the start of a thread */
    FAULT_KINDS,
};

struct fault {
    enum fault_kind kind;
    uint64_t nth;
    bool lasts; /* all later ones fail too */

    _Atomic uint64_t seen;
    atomic_uint struck; /* a bit for each sim_call that failed, and bit SIM_CALLS for memory */
};

/* One fault at a time in the whole program, while no other thread runs. */
void fault_arm(struct fault *fault, struct sim *sim);
void fault_disarm(struct sim *sim);

const char *fault_name(const struct fault *fault);

/* Whether the result is a failure that gives this fault as its cause. */
bool fault_is_named(const struct fault *fault, int rc, const struct error *error);

/* The call to fail after the nth. Without CELLFS_LONG, the strides grow. */
uint64_t fault_next(uint64_t nth);

static inline bool fault_struck(const struct fault *fault, enum sim_call call)
{
    return fault->struck >> call & 1;
}
