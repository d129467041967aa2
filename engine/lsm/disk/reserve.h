/* The file RESERVE, which holds room on the disk and gives it up, piece by piece, to calls that would fail
 * for want of it. So even after another program has filled the disk, data can be deleted, and a write that
 * was admitted is stored. Any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/system/env.h"

#define RESERVE_NAME "RESERVE"
#define RESERVE_BYTES (2 * MIB) /* when nothing is promised, and the manifest is small */

struct disk;

struct reserve {
    pthread_mutex_t lock; /* one change of the file at a time */
    _Atomic uint64_t bytes;
    _Atomic uint64_t promised_bytes; /* to writes that were admitted */
    _Atomic uint64_t manifest_bytes; /* of the last one */
};

/* How much it holds besides what is promised. */
uint64_t reserve_standing_bytes(const struct reserve *reserve);

/* Takes over the file that an earlier opening left, and fills it if it can. */
void reserve_open(struct disk *disk);

/* Makes it large enough for what is promised. Returns 0 or a negative errno. */
MUST_CHECK int reserve_fill(struct disk *disk);

/* After a commit: holds room for the next one, if it can. */
void reserve_follow_manifest(struct disk *disk, uint64_t manifest_bytes);

/* Gives back what it held for promises that have ended. */
void reserve_trim(struct disk *disk);

/* For a call that needed `bytes` for the file `name`, and ended with `rc`. Returns whether room was made for
 * another try. A store file can wait and may not fit anyway, so it gets at most half of RESERVE_BYTES. */
bool reserve_give_up(struct disk *disk, int rc, const char *name, uint64_t bytes);
