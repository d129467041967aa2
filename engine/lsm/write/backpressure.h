/* Whether there is room for a write, in memory and on the disk. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Refuses `bytes` more unless the disk could then still take the next flush and the largest compaction. What
 * is kept back lets deletes go on and free space. */
MUST_CHECK int backpressure_check_disk_locked(struct lsm *lsm, size_t bytes, struct error *err);

/* The same for a bulk writer, which has written its bytes already. */
MUST_CHECK int backpressure_check_disk(struct lsm *lsm, struct error *err);

/* The same for a write that comes later and must not fail then. Its room is held until the promise ends. */
MUST_CHECK int backpressure_promise_disk_locked(struct lsm *lsm, size_t bytes, struct error *err);
void backpressure_end_promise(struct lsm *lsm, size_t bytes);

/* Waits, for a moment or until a flush has made room, if memstores are nearly full. Returns 1 if it let go of
 * the lock, and has to be asked again. An `urgent` write is let through when flushes fail. */
MUST_CHECK int backpressure_wait_for_memory_locked(struct lsm *lsm, bool urgent, struct call *call);

/* Refuses when memstores are full and flushes fail. */
MUST_CHECK int backpressure_check_flushing_locked(const struct lsm *lsm, struct error *err);
