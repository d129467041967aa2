/* Workers are the threads that serve requests which have to wait. Each such request gets a worker of its own,
 * so requests cannot deadlock for lack of threads. A worker that stays idle ends. Only the loop's thread
 * calls these functions. */
#pragma once

#include "fs/request/request.h"

/* Hands a copy of the request to a worker, which calls request_complete on it. */
MUST_CHECK int workers_take(const struct request *request);

/* The kernel reports that a signal reached the caller of this request. */
void workers_interrupt(struct fs *fs, uint64_t unique);

/* Cancels the interrupted requests whose callers are told to stop. The kernel reports only the first signal,
 * so while this returns true it should be called again from time to time. */
bool workers_check_signals(struct fs *fs);

/* Cancels every request that can be cancelled, and returns whether all workers have ended. */
bool workers_dismiss(struct fs *fs);
