#include "engine/base/system/env.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/clock.h"

static int checked(int result)
{
    return result < 0 ? -errno : 0;
}

static int64_t posix_now_ms(UNUSED const struct env *env)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int64_t posix_steady_ms(UNUSED const struct env *env)
{
    return steady_ms();
}

static int posix_open(UNUSED const struct env *env, const char *path, enum env_mode mode, int *fd)
{
    static const int flags[] = {
        [ENV_READ] = O_RDONLY,
        [ENV_UPDATE] = O_RDWR,
        [ENV_CREATE] = O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW,
    };
    *fd = open(path, flags[mode] | O_CLOEXEC, 0600);
    return checked(*fd);
}

static void posix_close(UNUSED const struct env *env, int fd)
{
    close(fd);
}

static int posix_size(UNUSED const struct env *env, int fd, uint64_t *size)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    *size = (uint64_t)status.st_size;
    return 0;
}

static int posix_read(UNUSED const struct env *env, int fd, uint64_t offset, void *to, size_t len)
{
    for (size_t done = 0; done < len;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)to + done, len - done, (off_t)(offset + done)));
        if (got <= 0)
            return got == 0 ? -ENODATA : -errno;
        done += (size_t)got;
    }
    return 0;
}

static int posix_write(UNUSED const struct env *env, int fd, uint64_t offset, struct slice bytes)
{
    for (size_t done = 0; done < bytes.len;) {
        const ssize_t put =
            TEMP_FAILURE_RETRY(pwrite(fd, bytes.data + done, bytes.len - done, (off_t)(offset + done)));
        if (put < 0)
            return -errno;
        done += (size_t)put;
    }
    return 0;
}

static int posix_allocate(UNUSED const struct env *env, int fd, uint64_t size)
{
    int code;
    while ((code = posix_fallocate(fd, 0, (off_t)size)) == EINTR)
        continue;
    return -code;
}

static int posix_truncate(UNUSED const struct env *env, int fd, uint64_t size)
{
    return checked(ftruncate(fd, (off_t)size));
}

static int posix_map(UNUSED const struct env *env, int fd, size_t size, uint8_t **address)
{
    /* Only ext4 and tmpfs are mapped. Other filesystems may need a new block for each write, as btrfs and ZFS
     * do, and as XFS does once the file has been copied. */
    struct statfs filesystem;
    if (fstatfs(fd, &filesystem) < 0)
        return -errno;
    if (filesystem.f_type != EXT4_SUPER_MAGIC && filesystem.f_type != TMPFS_MAGIC)
        return -ENODEV;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return -errno;
    *address = mapping;
    return 0;
}

static void posix_unmap(UNUSED const struct env *env, uint8_t *address, size_t size)
{
    munmap(address, size);
}

/* Maps the file at a free address and then moves the mapping over `pages`. A direct mmap over the pages could
 * fail after it had already unmapped them. */
static int posix_map_over(UNUSED const struct env *env, int fd, uint64_t offset, struct slice pages)
{
    void *mapping = mmap(NULL, pages.len, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    if (mapping == MAP_FAILED)
        return -errno;
    madvise(mapping, pages.len, MADV_RANDOM);
    if (mremap(mapping, pages.len, pages.len, MREMAP_MAYMOVE | MREMAP_FIXED, pages.data) != MAP_FAILED)
        return 0;
    const int rc = -errno;
    munmap(mapping, pages.len);
    return rc;
}

static int posix_sync(UNUSED const struct env *env, int fd)
{
    return checked(fdatasync(fd));
}

static int posix_make_dir(UNUSED const struct env *env, const char *path)
{
    return checked(mkdir(path, 0700));
}

static int posix_open_dir(UNUSED const struct env *env, const char *path, int *fd)
{
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return checked(*fd);
}

static int posix_sync_dir(UNUSED const struct env *env, int fd)
{
    return checked(fsync(fd));
}

static int posix_list_dir(UNUSED const struct env *env, const char *path,
                          int (*visit)(void *context, const char *name), void *context)
{
    DIR *dir = opendir(path);
    if (!dir)
        return -errno;
    int rc = 0;
    while (rc == 0) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        if (!entry) {
            rc = -errno;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            rc = visit(context, entry->d_name);
    }
    closedir(dir);
    return rc;
}

static int posix_lock(UNUSED const struct env *env, int fd, bool shared)
{
    return checked(flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB));
}

static int posix_rename(UNUSED const struct env *env, const char *from, const char *to)
{
    return checked(rename(from, to));
}

static int posix_remove(UNUSED const struct env *env, const char *path)
{
    return checked(unlink(path));
}

static int posix_space(UNUSED const struct env *env, const char *path, struct statvfs *space)
{
    return checked(statvfs(path, space));
}

const struct env posix_env = {
    .now_ms = posix_now_ms,
    .steady_ms = posix_steady_ms,
    .open = posix_open,
    .close = posix_close,
    .size = posix_size,
    .read = posix_read,
    .write = posix_write,
    .allocate = posix_allocate,
    .truncate = posix_truncate,
    .map = posix_map,
    .unmap = posix_unmap,
    .map_over = posix_map_over,
    .sync = posix_sync,
    .make_dir = posix_make_dir,
    .open_dir = posix_open_dir,
    .sync_dir = posix_sync_dir,
    .list_dir = posix_list_dir,
    .lock = posix_lock,
    .rename = posix_rename,
    .remove = posix_remove,
    .space = posix_space,
};
