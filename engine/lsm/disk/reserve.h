/* The file RESERVE holds disk space, and gives it up piece by piece to calls that would fail for lack of it.
 * So even after another program has filled the disk, data can be deleted, and a write that was admitted is
 * stored. Any thread may call these functions. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/lsm/disk/disk.h"

#define RESERVE_BYTES (2 * MIB) /* The size when nothing is promised and the manifest is small. */

struct reserve {
    struct disk *disk;
    pthread_mutex_t lock; /* Allows one change of the file at a time. */
    _Atomic uint64_t bytes;
    _Atomic uint64_t promised_bytes; /* This much is promised to writes that were admitted. */
    _Atomic uint64_t manifest_bytes; /* The size of the latest manifest. */
};

/* Returns how much the reserve holds besides what is promised to writes. */
uint64_t reserve_standing_bytes(const struct reserve *reserve);

/* Takes over the file that an earlier opening left, fills it if possible, and lets the disk draw on it. */
void reserve_open(struct reserve *reserve);

/* Grows the reserve to cover what is promised. Returns 0 or a negative errno. */
MUST_CHECK int reserve_fill(struct reserve *reserve);

/* Call this after a commit. It holds space for the next manifest, if possible. */
void reserve_follow_manifest(struct reserve *reserve, uint64_t manifest_bytes);

/* Gives back the space that was held for promises that have ended. */
void reserve_trim(struct reserve *reserve);
