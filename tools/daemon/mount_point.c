#include "tools/daemon/mount_point.h"

#include <fcntl.h>
#include <libgen.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/fs.h"

static int resolve_missing(const char *path, struct path *out, struct error *err)
{
    struct path for_parent;
    struct path for_name;
    snprintf(for_parent.text, sizeof(for_parent.text), "%s", path);
    for_name = for_parent;
    const char *parent = dirname(for_parent.text);
    const char *name = basename(for_name.text);
    if (path[0] == '\0' || strcmp(parent, path) == 0 || strcmp(name, "..") == 0)
        return error_system(err, -ENOENT, "'%s'", path);
    const int rc = path_resolve(parent, out, err);
    if (rc < 0 || strcmp(name, ".") == 0)
        return rc;
    const size_t len = strcmp(out->text, "/") == 0 ? 0 : strlen(out->text);
    if ((size_t)snprintf(out->text + len, sizeof(out->text) - len, "/%s", name) >= sizeof(out->text) - len)
        return error_system(err, -ENAMETOOLONG, "%s", path);
    return 0;
}

/* Unlike realpath, opening with O_PATH sends no request to the directory itself, which may be a dead
 * mount. */
int path_resolve(const char *path, struct path *out, struct error *err)
{
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? resolve_missing(path, out, err) : error_system(err, -errno, "%s", path);
    char link[64];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    const ssize_t len = readlink(link, out->text, sizeof(out->text) - 1);
    const int rc = len < 0 ? error_system(err, -errno, "%s", link) : 0;
    out->text[MAX(len, 0)] = '\0';
    close(fd);
    return rc;
}

bool path_is_within(const char *path, const char *directory)
{
    const size_t len = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, len) == 0 && (path[len] == '/' || path[len] == '\0');
}

int path_make_directories(const char *path, bool itself, struct error *err)
{
    for (const char *end = path; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        struct path part;
        snprintf(part.text, sizeof(part.text), "%.*s", (int)(end - path), path);
        if ((*end != '\0' || itself) && mkdir(part.text, 0777) < 0 && errno != EEXIST)
            return error_system(err, -errno, "cannot make %s", part.text);
    }
    return 0;
}

/* Finds the last mount whose directory is `key`, and puts its source in `other`. With `by_source`, matches
 * the source and gives the directory. Returns true if that mount is a cellfs mount. */
static bool find_mount(const char *key, bool by_source, struct path *other)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    bool found = false;
    struct mntent entry;
    char text[4 * PATH_MAX];
    while (getmntent_r(mounts, &entry, text, sizeof(text))) {
        if (strcmp(by_source ? entry.mnt_fsname : entry.mnt_dir, key) != 0)
            continue;
        found = strcmp(entry.mnt_type, "fuse." FS_SUBTYPE) == 0;
        snprintf(other->text, sizeof(other->text), "%s", by_source ? entry.mnt_dir : entry.mnt_fsname);
    }
    endmntent(mounts);
    return found;
}

bool mount_point_find(const char *path, struct path *source)
{
    return find_mount(path, false, source);
}

bool mount_point_of(const char *source, struct path *mount_point)
{
    return find_mount(source, true, mount_point);
}

int mount_point_require(const char *typed, struct path *mount_point, struct path *source, struct error *err)
{
    const int rc = path_resolve(typed, mount_point, err);
    if (rc < 0 || mount_point_find(mount_point->text, source))
        return rc;
    struct path meant;
    if (mount_point_of(mount_point->text, &meant))
        return error_set(err, -ENOENT, "%s is a data directory: give its mount point %s", typed, meant.text);
    return error_set(err, -ENOENT, "no store is mounted on %s", mount_point->text);
}

/* This uses statfs, because the kernel could still answer a `stat` from its cache. */
bool mount_point_is_dead(const char *path)
{
    struct statfs space;
    return statfs(path, &space) < 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

static int run_fusermount(const char *path, bool lazily, struct error *err)
{
    const char *const arguments[] = {"fusermount3", lazily ? "-uz" : "-u", "--", path, NULL};
    pid_t child;
    const int failure = posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ);
    if (failure != 0)
        return error_system(err, -failure, "cannot run %s", arguments[0]);
    int status;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return error_set(err, -EIO, "%s stays mounted", path);
    return 0;
}

int mount_point_unmount(const char *path, bool lazily, struct error *err)
{
    if (umount2(path, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)) == 0)
        return 0;
    if (errno == EPERM)
        return run_fusermount(path, lazily, err);
    if (errno == EBUSY)
        return error_set(err, -EBUSY, "%s is in use: a file is open there, or it is a program's directory",
                         path);
    return error_system(err, -errno, "cannot unmount %s", path);
}
