#include "engine/lsm/disk/reserve.h"

/* When a write finds the disk full, RESERVE shrinks by this much more than the write needs, since the
 * filesystem's metadata may need blocks too. */
#define SPARE_BYTES (16 * KIB)

/* The space for manifests grows in steps of this size, so that few commits resize the file. The remainder
 * comes out of RESERVE_BYTES. */
#define MANIFEST_STEP_BYTES (64 * KIB)

/* Holds twice the promised bytes, since a record that does not fit leaves the rest of a log segment unused.
 * The sum is rounded down to a MiB, so small writes use RESERVE_BYTES and never resize the file. */
static uint64_t held_for_promises(const struct reserve *reserve)
{
    return 2 * atomic_load(&reserve->promised_bytes) / MIB * MIB;
}

/* Holds space for two manifests: a commit writes a manifest and its copy before it removes the old pair. */
static uint64_t held_for_manifests(const struct reserve *reserve)
{
    return 2 * atomic_load(&reserve->manifest_bytes) / MANIFEST_STEP_BYTES * MANIFEST_STEP_BYTES;
}

uint64_t reserve_standing_bytes(const struct reserve *reserve)
{
    return RESERVE_BYTES + held_for_manifests(reserve);
}

static uint64_t full_size(const struct reserve *reserve)
{
    return reserve_standing_bytes(reserve) + held_for_promises(reserve);
}

/* This calls the env directly, since the descriptor_ functions would draw on the reserve itself. */
static int resize_locked(struct reserve *reserve, uint64_t size)
{
    struct disk *disk = reserve->disk;
    const struct env *env = disk->env;
    const uint64_t before = atomic_load(&reserve->bytes);
    struct file_path path;
    int fd;
    disk_path(disk, RESERVE_NAME, &path);
    int rc;
    do
        rc = env->open(env, path.text, ENV_UPDATE, &fd);
    while (disk_free_descriptor(disk, rc));
    if (rc == -ENOENT)
        rc = env->open(env, path.text, ENV_CREATE, &fd);
    if (rc < 0)
        return rc;
    rc = size > before ? env->allocate(env, fd, size) : env->truncate(env, fd, size);
    if (rc == 0)
        atomic_store(&reserve->bytes, size);
    else if (size > before)
        env->truncate(env, fd, before); /* A failed allocation may keep the blocks that it got. */
    env->close(env, fd);
    return rc;
}

/* Frees space for a call that needs `bytes` for the file `name`. A store file gets at most half of
 * RESERVE_BYTES, because a flush or compaction can be retried later, and its file may not fit anyway. */
static bool give_up_space(struct reserve *reserve, const char *name, uint64_t bytes)
{
    uint64_t number;
    pthread_mutex_lock(&reserve->lock);
    const uint64_t kept =
        name_number(name, STORE_FILE_ENDING, &number) ? full_size(reserve) - RESERVE_BYTES / 2 : 0;
    const uint64_t held = atomic_load(&reserve->bytes);
    const uint64_t left = held - MIN(held - MIN(held, kept), roundup(bytes + SPARE_BYTES, SPARE_BYTES));
    const bool shrank = left > 0 && left < held && resize_locked(reserve, left) == 0;
    /* Remove RESERVE if it could not shrink. The failed call may need a free inode, and on a copy-on-write
     * filesystem even shrinking a file takes space. */
    const bool goes = !shrank && held > 0 && kept == 0;
    if (goes) {
        disk_discard(reserve->disk, RESERVE_NAME);
        atomic_store(&reserve->bytes, 0);
    }
    pthread_mutex_unlock(&reserve->lock);
    return shrank || goes;
}

void reserve_open(struct reserve *reserve)
{
    struct descriptor file;
    struct error ignored;
    uint64_t size;
    if (descriptor_open(&file, reserve->disk, RESERVE_NAME, ENV_READ, &ignored) == 0 &&
        descriptor_size(&file, &size, &ignored) == 0)
        atomic_store(&reserve->bytes, size);
    descriptor_close(&file);
    reserve->disk->give_up_space = give_up_space;
    reserve->disk->reserve = reserve;
    if (reserve_fill(reserve) == 0)
        reserve_trim(reserve);
}

int reserve_fill(struct reserve *reserve)
{
    pthread_mutex_lock(&reserve->lock);
    const uint64_t size = full_size(reserve);
    const int rc = atomic_load(&reserve->bytes) < size ? resize_locked(reserve, size) : 0;
    pthread_mutex_unlock(&reserve->lock);
    return rc;
}

void reserve_follow_manifest(struct reserve *reserve, uint64_t manifest_bytes)
{
    atomic_store(&reserve->manifest_bytes, manifest_bytes);
    if (held_for_manifests(reserve) > 0 && reserve_fill(reserve) == 0)
        reserve_trim(reserve);
}

void reserve_trim(struct reserve *reserve)
{
    pthread_mutex_lock(&reserve->lock);
    const uint64_t size = full_size(reserve);
    if (atomic_load(&reserve->bytes) > size)
        resize_locked(reserve, size);
    pthread_mutex_unlock(&reserve->lock);
}
