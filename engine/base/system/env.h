/* The interface through which the engine reaches files and the clock, so that a test can fail any call, lose
 * what was not synced, or move time. Each call returns 0 or a negative errno, and any thread may make it. */
#pragma once

#include <sys/statvfs.h>

#include "engine/base/slice.h"

enum env_mode {
    ENV_READ,
    ENV_UPDATE, /* Opens an existing file for reading and writing. */
    ENV_CREATE, /* Creates or empties a file, and opens it for reading and writing. */
};

/* An implementation embeds this as its first member. */
struct env {
    /* Returns the time of day, which may jump forwards or backwards. */
    int64_t (*now_ms)(const struct env *env);
    /* Returns the time elapsed since some fixed moment. Setting the time of day does not change it. */
    int64_t (*steady_ms)(const struct env *env);

    int (*open)(const struct env *env, const char *path, enum env_mode mode, int *fd);
    void (*close)(const struct env *env, int fd);
    int (*size)(const struct env *env, int fd, uint64_t *size);
    /* Reads exactly `len` bytes. It fails with ENODATA if the file ends too early. */
    int (*read)(const struct env *env, int fd, uint64_t offset, void *to, size_t len);
    int (*write)(const struct env *env, int fd, uint64_t offset, struct slice bytes);
    /* Extends the file with zeros, and reserves disk space for them. */
    int (*allocate)(const struct env *env, int fd, uint64_t size);
    int (*truncate)(const struct env *env, int fd, uint64_t size);
    /* Maps the start of the file, shared and writable. Bytes copied to the mapping count as written. It fails
     * with ENODEV on filesystems where writing to already allocated space can fail, because a failed write to
     * a mapping raises a signal instead of returning an error. */
    int (*map)(const struct env *env, int fd, size_t size, uint8_t **address);
    void (*unmap)(const struct env *env, uint8_t *address, size_t size);
    /* Atomically replaces whole pages of memory by a read-only mapping of the file. Free it with munmap. */
    int (*map_over)(const struct env *env, int fd, uint64_t offset, struct slice pages);
    /* Makes the file's content and size durable, but not its directory entry. */
    int (*sync)(const struct env *env, int fd);

    /* Creates a directory with the mode 0700. It fails with EEXIST if the name exists. */
    int (*make_dir)(const struct env *env, const char *path);
    /* Opens a directory for `sync_dir`, `lock` and `close`. */
    int (*open_dir)(const struct env *env, const char *path, int *fd);
    /* Makes the directory's entries durable. */
    int (*sync_dir)(const struct env *env, int fd);
    /* Calls `visit` for each entry except "." and "..", and stops at the first negative result. */
    int (*list_dir)(const struct env *env, const char *path, int (*visit)(void *context, const char *name),
                    void *context);
    /* Locks a file or directory until `fd` is closed. It fails with EAGAIN if somebody else holds a
     * conflicting lock. On NFS a file must be open for writing unless the lock is `shared`. */
    int (*lock)(const struct env *env, int fd, bool shared);
    int (*rename)(const struct env *env, const char *from, const char *to);
    int (*remove)(const struct env *env, const char *path);
    int (*space)(const struct env *env, const char *path, struct statvfs *space);
};

/* This environment uses the machine's own files and clock. A test may copy it and replace some calls. */
extern const struct env posix_env;
