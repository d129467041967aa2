/* The threads that serve requests which have to wait. Each such request gets one, so none waits for a thread
 * that waits for it; a thread that stays idle ends. All of these are called on the loop. */
#pragma once

#include "fs/request/request.h"

/* Hands a copy of the request to a worker. */
MUST_CHECK int workers_take(const struct request *request);

/* The kernel reports that a signal reached the caller of this request. */
void workers_interrupt(struct fs *fs, uint64_t unique);

/* Cancels the interrupted requests whose callers are told to stop. The kernel reports only the first signal,
 * so while this returns true it should be called again from time to time. */
bool workers_check_signals(struct fs *fs);

/* Cancels all that can be, and returns whether every worker has ended. */
bool workers_dismiss(struct fs *fs);
