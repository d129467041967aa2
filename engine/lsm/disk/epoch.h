/* Epochs let readers follow shared pointers without a lock. A reader brackets its use with epoch_enter and
 * epoch_leave, which may nest. Whoever unlinks an object frees it only once every reader that might have seen
 * it has left. */
#pragma once

#include <stdbool.h>

#include "engine/base/system/sharded_counter.h"

/* A zeroed epoch is ready for use. */
struct epoch {
    _Atomic uint64_t now;
    char cache_line_padding[CACHE_LINE_BYTES - sizeof(uint64_t)];
    struct sharded_counter
        readers[2]; /* Counts the readers that entered in an even epoch, and in an odd one. */
};

struct epoch_pass {
    _Atomic uint64_t *count;
};

static inline struct epoch_pass epoch_enter(struct epoch *epoch)
{
    for (;;) {
        const uint64_t now = atomic_load(&epoch->now);
        _Atomic uint64_t *count = sharded_counter_shard(&epoch->readers[now & 1]);
        atomic_fetch_add(count, 1);
        if (atomic_load(&epoch->now) == now)
            return (struct epoch_pass){count};
        atomic_fetch_sub(count, 1);
    }
}

static inline void epoch_leave(struct epoch_pass pass)
{
    atomic_fetch_sub(pass.count, 1);
}

/* Take a stamp after unlinking an object, and free the object once epoch_passed returns true for that stamp.
 * Neither function waits. */
uint64_t epoch_stamp(struct epoch *epoch);
bool epoch_passed(struct epoch *epoch, uint64_t stamp);

/* Waits until all current readers have left. The caller must not be one of them. */
void epoch_wait(struct epoch *epoch);
