/* Slows down or refuses writes when memory or disk space is short. */
#pragma once

#include "engine/lsm/state/lsm.h"

/* Refuses to write `bytes` more unless the disk could then still take the next flush and the largest
 * compaction. That margin lets deletes go on and free space. */
MUST_CHECK int backpressure_check_disk_locked(struct lsm *lsm, size_t bytes, struct error *err);

/* Checks the disk as backpressure_check_disk_locked does, for a bulk writer that has written its bytes
 * already. */
MUST_CHECK int backpressure_check_disk(struct lsm *lsm, struct error *err);

/* Checks the disk for a write that comes later and must not fail then, and holds its space until
 * backpressure_end_promise. */
MUST_CHECK int backpressure_promise_disk_locked(struct lsm *lsm, size_t bytes, struct error *err);
void backpressure_end_promise(struct lsm *lsm, size_t bytes);

/* If the memstores are nearly full, this pauses briefly or waits for a flush. Returns 1 if it has dropped the
 * write lock, and must be called again. An `urgent` write is let through even when flushes fail. */
MUST_CHECK int backpressure_wait_for_memory_locked(struct lsm *lsm, bool urgent, struct call *call);

/* Fails if the memstores are full and flushes are failing. */
MUST_CHECK int backpressure_check_flushing_locked(const struct lsm *lsm, struct error *err);
