#include "engine/lsm/file/file_io.h"

#include <stdlib.h>
#include <utlist.h>

#include "engine/base/system/descriptors.h"
#include "engine/lsm/disk/lock.h"

#define OPEN_FILES_MAX 256
#define WHOLE_PIECE_BYTES MIB
#define READAHEAD_MAX (128 * KIB)

static void close_locked(struct file *file)
{
    DL_DELETE(file->pool->opened, file);
    file->pool->opened_count--;
    descriptor_close(&file->descriptor);
}

void file_close(struct file *file)
{
    pthread_mutex_lock(&file->pool->lock);
    if (file->descriptor.fd >= 0)
        close_locked(file);
    pthread_mutex_unlock(&file->pool->lock);
}

/* Closes the least recently used file that nobody is reading. Returns false if there is none. */
static bool close_idle_locked(struct file_pool *pool)
{
    struct file *idle = pool->opened;
    while (idle && idle->readers > 0)
        idle = idle->next;
    if (idle)
        close_locked(idle);
    return idle != NULL;
}

static bool close_idle_file(struct disk *disk)
{
    struct file_pool *pool = CONTAINER_OF(disk, struct file_pool, disk);
    pthread_mutex_lock(&pool->lock);
    const bool closed = close_idle_locked(pool);
    pthread_mutex_unlock(&pool->lock);
    return closed;
}

int file_pool_init(struct file_pool *pool, const struct env *env, const char *path, bool read_only,
                   struct error *err)
{
    pool->lock = BRIEF_LOCK;
    pool->opened_limit = descriptor_share(4, OPEN_FILES_MAX);
    const int rc = disk_init(&pool->disk, env ? env : &posix_env, path, read_only, err);
    pool->disk.close_idle_file = close_idle_file;
    return rc < 0 ? rc : filter_shapes_init(&pool->shapes, err);
}

/* It drops the pool's lock meanwhile, because opening one file may have to close another. */
static int open_locked(struct file *file, struct error *err)
{
    struct file_pool *pool = file->pool;
    const struct file_name name = numbered_name(file->facts.number, STORE_FILE_ENDING);
    struct descriptor opened;
    pthread_mutex_unlock(&pool->lock);
    const int rc = descriptor_open(&opened, &pool->disk, name.text, ENV_READ, err);
    pthread_mutex_lock(&pool->lock);
    if (rc < 0) /* ENOENT would pass for an absent cell */
        return rc == -ENOENT ? disk_damage(&pool->disk, name.text, err, "the file is missing") : rc;
    if (file->descriptor.fd >= 0) { /* another reader was quicker */
        descriptor_close(&opened);
        return 0;
    }
    while (pool->opened_count >= pool->opened_limit && close_idle_locked(pool))
        continue;
    file->descriptor = opened;
    DL_APPEND(pool->opened, file);
    pool->opened_count++;
    return 0;
}

int file_read(struct file *file, uint64_t offset, void *to, size_t len, struct error *err)
{
    struct file_pool *pool = file->pool;
    int rc = 0;
    pthread_mutex_lock(&pool->lock);
    if (file->descriptor.fd < 0) {
        rc = open_locked(file, err);
    } else if (pool->opened_count >= pool->opened_limit) {
        DL_DELETE(pool->opened, file);
        DL_APPEND(pool->opened, file);
    }
    if (rc == 0)
        file->readers++;
    pthread_mutex_unlock(&pool->lock);
    if (rc < 0)
        return rc;

    rc = descriptor_read(&file->descriptor, offset, to, len, err);
    file->readers--;
    return rc;
}

int file_read_ahead(struct file *file, struct readahead *ahead, uint64_t offset, size_t len,
                    struct slice *bytes, struct error *err)
{
    const uint64_t size = file->facts.size;
    if (offset > size || len > size - offset)
        return file_fault(file, -EBADMSG, offset, err);

    if (offset < ahead->offset || offset + len > ahead->offset + ahead->bytes.len) {
        const uint64_t extra = MIN(len * ((1U << MIN(ahead->reads, 8)) - 1), READAHEAD_MAX);
        const bool backward = offset < ahead->offset;
        const uint64_t start = backward ? offset - MIN(extra, offset) : offset;
        const uint64_t end = backward ? offset + len : MIN(offset + len + extra, size);
        buffer_clear(&ahead->bytes);
        uint8_t *room = buffer_room(&ahead->bytes, end - start);
        if (!room)
            return error_no_memory(err);
        int rc = file_read(file, start, room, end - start, err);
        ahead->offset = start;
        ahead->bytes.len = end - start;
        if (rc < 0 && end - start > len) { /* a bad spot nearby must not fail these bytes */
            rc = file_read(file, offset, room, len, err);
            ahead->offset = offset;
            ahead->bytes.len = len;
        }
        ahead->reads++;
        if (rc < 0) {
            buffer_clear(&ahead->bytes);
            return rc;
        }
    }
    *bytes = slice_head(slice_tail(buffer_slice(&ahead->bytes), offset - ahead->offset), len);
    return 0;
}

int file_read_all(struct file *file, int (*take)(void *context, struct slice piece, struct error *err),
                  void *context, struct error *err)
{
    uint8_t *piece = malloc(WHOLE_PIECE_BYTES);
    if (!piece)
        return error_no_memory(err);
    XXH3_state_t digest;
    XXH3_64bits_reset(&digest);
    const uint64_t size = file->facts.size;
    int rc = file_check_ends(file, err);
    for (uint64_t at = 0; rc == 0 && at < size; at += WHOLE_PIECE_BYTES) {
        const size_t len = MIN(size - at, WHOLE_PIECE_BYTES);
        rc = file_read(file, at, piece, len, err);
        if (rc == 0 && at < size - FILE_TRAILER_BYTES)
            XXH3_64bits_update(&digest, piece, MIN(len, size - FILE_TRAILER_BYTES - at));
        if (rc == 0 && take)
            rc = take(context, slice_at(piece, len), err);
    }
    free(piece);
    if (rc == 0 && XXH3_64bits_digest(&digest) != file->facts.digest)
        return disk_damage(&file->pool->disk, numbered_name(file->facts.number, STORE_FILE_ENDING).text, err,
                           "its content fails its digest");
    return rc;
}
