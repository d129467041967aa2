/* The file RESERVE, which holds room on the disk and gives it up, piece by piece, to calls that would fail
 * for want of it. So even after another program has filled the disk, data can be deleted, and a write that
 * was admitted is stored. Any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/env.h"

#define RESERVE_NAME "RESERVE"
#define RESERVE_BYTES (2 * MIB) /* when nothing is promised */

struct disk;

struct reserve {
    pthread_mutex_t lock; /* one change of the file at a time */
    _Atomic uint64_t bytes;
    _Atomic uint64_t promised_bytes; /* to writes that were admitted */
};

/* Takes over the file that an earlier opening left, and fills it if it can. */
void reserve_open(struct disk *disk);

/* Makes it large enough for what is promised. Returns 0 or a negative errno. */
MUST_CHECK int reserve_fill(struct disk *disk);

/* Gives back what it held for promises that have ended. */
void reserve_trim(struct disk *disk);

/* For a call that needed `bytes` for the file `name`, and ended with `rc`. Returns whether room was made for
 * another try. A store file can wait and may not fit anyway, so it gets at most half, and nothing promised.
 */
bool reserve_give_up(struct disk *disk, int rc, const char *name, uint64_t bytes);
