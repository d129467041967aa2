/* Three background threads maintain a store: one syncs the log, one flushes, and one compacts and splits.
 * Each sleeps until worker_wake_locked wakes it or a timeout passes. */
#pragma once

#include "engine/lsm/state/lsm.h"

MUST_CHECK int threads_start(struct lsm *lsm, struct error *err);

/* Cancels a compaction, lets a flush finish, and joins the threads. */
void threads_stop(struct lsm *lsm);

/* Does on the caller's thread all the flushing, compacting and splitting that is due. */
MUST_CHECK int threads_do_due_work(struct lsm *lsm, struct call *call);
