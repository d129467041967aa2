#include "engine/lsm/room.h"

#include <inttypes.h>
#include <unistd.h>

#include "engine/lsm/claim.h"
#include "engine/lsm/flush.h"

#define DISK_MARGIN_BYTES MIB
#define CREDIT_BYTES MIB

/* From this share of the limit on, writers pause after each so many bytes, and the longer the fuller it is.
 */
#define PACING_SHARE 0.85
#define PACE_BYTES (256 * KIB)
#define LONGEST_PAUSE_US 1000

int room_on_disk_locked(struct lsm *lsm, size_t bytes, struct error *err)
{
    if (bytes < lsm->disk_credit)
        return 0;
    struct disk *disk = &lsm->pool.disk;
    struct statvfs space;
    const int rc = disk_space(disk, &space, err);
    if (rc < 0)
        return rc;
    /* What is written goes to the log, then to a store file, and then perhaps through a compaction. */
    const uint64_t free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
    const uint64_t needed = 3 * (bytes + lsm->reserved_bytes) + 2 * lsm->unflushed_bytes +
                            lsm->compaction_bytes + DISK_MARGIN_BYTES +
                            (atomic_load(&disk->has_reserve) ? 0 : RESERVE_BYTES);
    if (free_bytes >= needed || space.f_blocks == 0) { /* some filesystems tell nothing */
        disk_refill_reserve(disk);
        lsm->disk_credit = space.f_blocks == 0 ? CREDIT_BYTES : MIN((free_bytes - needed) / 4, CREDIT_BYTES);
        return 0;
    }
    lsm->disk_credit = 0;
    lsm->short_of_disk = true;
    worker_wake_locked(lsm, WORKER_FLUSHER);
    return error_set(err, -ENOSPC,
                     "the disk under %s is full: %" PRIu64 " KiB are free, and %" PRIu64
                     " KiB are needed to write and still be able to compact",
                     disk->path, free_bytes / KIB, needed / KIB);
}

int room_on_disk(struct lsm *lsm, struct error *err)
{
    pthread_mutex_lock(&lsm->write_lock);
    lsm->disk_credit = 0;
    const int rc = room_on_disk_locked(lsm, 0, err);
    pthread_mutex_unlock(&lsm->write_lock);
    return rc;
}

static int pause_locked(struct lsm *lsm, double fullness, struct call *call)
{
    const int rc = call_may_wait(call);
    if (rc < 0)
        return rc;
    lsm->unpaced_bytes = 0;
    pthread_mutex_unlock(&lsm->write_lock);
    usleep((unsigned)((fullness - PACING_SHARE) / (1 - PACING_SHARE) * LONGEST_PAUSE_US));
    pthread_mutex_lock(&lsm->write_lock);
    return 1;
}

static int flush_by_hand_locked(struct lsm *lsm, struct call *call)
{
    int rc = call_may_wait(call);
    pthread_mutex_unlock(&lsm->write_lock);
    if (rc == 0)
        rc = flush_what_is_due(lsm, call);
    pthread_mutex_lock(&lsm->write_lock);
    return rc;
}

int room_check_flushing_locked(const struct lsm *lsm, struct error *err)
{
    if (lsm->flush_failure.code == 0 || lsm->unflushed_bytes < lsm->memstore_limit)
        return 0;
    *err = lsm->flush_failure;
    return error_prefix(err, "memory is full, since flushing fails");
}

int room_in_memory_locked(struct lsm *lsm, bool urgent, struct call *call)
{
    if (lsm->unflushed_bytes < lsm->memstore_limit) {
        if (lsm->unpaced_bytes < PACE_BYTES || lsm->manual_upkeep)
            return 0;
        const double fullness = (double)lsm->unflushed_bytes / (double)lsm->memstore_limit;
        return fullness > PACING_SHARE ? pause_locked(lsm, fullness, call) : 0;
    }
    if (lsm->flush_failure.code != 0 && urgent)
        return 0;
    int rc;
    if (lsm->manual_upkeep) {
        rc = flush_by_hand_locked(lsm, call);
    } else if (lsm->flush_failure.code != 0) {
        rc = room_check_flushing_locked(lsm, &call->error);
    } else {
        lsm->stall_count++;
        worker_wake_locked(lsm, WORKER_FLUSHER);
        rc = await_progress_locked(lsm, call);
    }
    return rc < 0 ? rc : 1;
}
