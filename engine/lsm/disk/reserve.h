/* The file RESERVE, which holds room on the disk and gives it up, piece by piece, to calls that would fail
 * for want of it. So even after another program has filled the disk, data can be deleted, and a write that
 * was admitted is stored. Any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/lsm/disk/disk.h"

#define RESERVE_BYTES (2 * MIB) /* when nothing is promised, and the manifest is small */

struct reserve {
    struct disk *disk;
    pthread_mutex_t lock; /* one change of the file at a time */
    _Atomic uint64_t bytes;
    _Atomic uint64_t promised_bytes; /* to writes that were admitted */
    _Atomic uint64_t manifest_bytes; /* of the last one */
};

/* How much it holds besides what is promised. */
uint64_t reserve_standing_bytes(const struct reserve *reserve);

/* Takes over the file that an earlier opening left, and fills it if it can. */
void reserve_open(struct reserve *reserve);

/* Makes it large enough for what is promised. Returns 0 or a negative errno. */
MUST_CHECK int reserve_fill(struct reserve *reserve);

/* After a commit: holds room for the next one, if it can. */
void reserve_follow_manifest(struct reserve *reserve, uint64_t manifest_bytes);

/* Gives back what it held for promises that have ended. */
void reserve_trim(struct reserve *reserve);
