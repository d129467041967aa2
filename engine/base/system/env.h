/* The seam through which the engine reaches files and the clock, so that a test can fail any call, lose what
 * was not synced, or move time. Each call returns 0 or a negative errno, and any thread may make it. */
#pragma once

#include <sys/statvfs.h>

#include "engine/base/slice.h"

enum env_mode {
    ENV_READ,
    ENV_UPDATE, /* read and write a file that exists */
    ENV_CREATE, /* the same, on a file that is made or emptied */
};

/* An implementation embeds this as its first member. */
struct env {
    /* The time of day, which may step either way. */
    int64_t (*now_ms)(const struct env *env);
    /* The time elapsed since some fixed moment. Setting the time of day does not change it. */
    int64_t (*steady_ms)(const struct env *env);

    int (*open)(const struct env *env, const char *path, enum env_mode mode, int *fd);
    void (*close)(const struct env *env, int fd);
    int (*size)(const struct env *env, int fd, uint64_t *size);
    /* Whole or not at all: a file that ends too early is ENODATA. */
    int (*read)(const struct env *env, int fd, uint64_t offset, void *to, size_t len);
    int (*write)(const struct env *env, int fd, uint64_t offset, struct slice bytes);
    /* Extends the file with zeros for which the disk has set room aside. */
    int (*allocate)(const struct env *env, int fd, uint64_t size);
    int (*truncate)(const struct env *env, int fd, uint64_t size);
    /* A shared, writable mapping of the file's start. What is stored there counts as written. ENODEV if a
     * store there could fail although the file is allocated: that would be a signal, not an error. */
    int (*map)(const struct env *env, int fd, size_t size, uint8_t **address);
    void (*unmap)(const struct env *env, uint8_t *address, size_t size);
    /* Replaces whole pages of memory by a read-only mapping of the file, in one step. munmap ends it. */
    int (*map_over)(const struct env *env, int fd, uint64_t offset, struct slice pages);
    /* Makes the content and size durable, but not the name. */
    int (*sync)(const struct env *env, int fd);

    /* Mode 0700; EEXIST if it is there. */
    int (*make_dir)(const struct env *env, const char *path);
    /* Gives a descriptor for `sync_dir`, `lock` and `close`. */
    int (*open_dir)(const struct env *env, const char *path, int *fd);
    /* Makes the directory's names durable. */
    int (*sync_dir)(const struct env *env, int fd);
    /* Visits each name but "." and "..", and stops with the first negative result. */
    int (*list_dir)(const struct env *env, const char *path, int (*visit)(void *context, const char *name),
                    void *context);
    /* Locks a file or directory until `fd` is closed; EAGAIN if another's lock is in the way. NFS needs a
     * file to be open for writing unless the lock is `shared`. */
    int (*lock)(const struct env *env, int fd, bool shared);
    int (*rename)(const struct env *env, const char *from, const char *to);
    int (*remove)(const struct env *env, const char *path);
    int (*space)(const struct env *env, const char *path, struct statvfs *space);
};

/* The machine's own files and clock. A test may copy it and replace some calls. */
extern const struct env posix_env;
