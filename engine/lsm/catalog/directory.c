#include "engine/lsm/catalog/directory.h"

#include <stdlib.h>
#include <unistd.h>

#define LOCK_RETRY_MS 10

/* ---- Names ---- */

static bool comes_before_a_manifest(struct slice name)
{
    return slice_is(name, NEW_MANIFEST_NAME) || slice_is(name, NEW_MANIFEST_COPY_NAME) ||
           slice_is(name, LOCK_NAME) || slice_is(name, "lost+found");
}

static int count_name(void *context, const char *text)
{
    struct census *census = context;
    const struct slice name = slice_of(text);
    uint64_t number;
    if (name_number(text, STORE_FILE_ENDING, &number)) {
        census->highest_file = MAX(census->highest_file, number);
        census->has_data = true;
    } else if (name_number(text, LOG_ENDING, &number)) {
        census->highest_segment = MAX(census->highest_segment, number);
        census->has_data = true;
    } else if (slice_is(name, RESERVE_NAME)) {
        census->has_data = true;
    } else if (slice_is(name, MANIFEST_NAME)) {
        census->has_manifest = true;
    } else if (slice_is(name, MANIFEST_COPY_NAME)) {
        census->has_manifest_copy = true;
    } else if (slice_starts_with(name, slice_of(BACKUP_MARK_PREFIX)) && name.len < sizeof(struct file_name)) {
        memcpy(census->backup_mark.text, text, name.len + 1);
    } else if (slice_starts_with(name, slice_of(DAMAGED_PREFIX))) {
        census->highest_repair =
            MAX(census->highest_repair, (uint32_t)strtoul(text + strlen(DAMAGED_PREFIX), NULL, 10));
        census->has_strangers = true; /* without a manifest, it may well be another program's */
    } else if (!comes_before_a_manifest(name)) {
        census->has_strangers = true;
    }
    return 0;
}

int directory_census(struct disk *disk, struct census *census, struct error *err)
{
    *census = (struct census){0};
    return disk_visit_names(disk, count_name, census, err);
}

int directory_find_unlisted(struct disk *disk, const struct buffer *live_files, struct buffer *unlisted,
                            struct error *err)
{
    const int rc = disk_list(disk, STORE_FILE_ENDING, unlisted, err);
    uint64_t *numbers = BUFFER_ITEMS(unlisted, uint64_t);
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(unlisted, uint64_t); i++)
        if (!files_find(live_files, numbers[i]))
            numbers[count++] = numbers[i];
    unlisted->len = count * sizeof *numbers;
    return rc;
}

int directory_check_unlisted(const struct buffer *live_files, const struct buffer *unlisted,
                             struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && unlisted->len > 0 && i < BUFFER_COUNT(live_files, struct file *); i++)
        rc = file_check_ends(BUFFER_ITEMS(live_files, struct file *)[i], err);
    return rc;
}

void directory_sweep(struct disk *disk, const struct buffer *unlisted)
{
    disk_discard(disk, NEW_MANIFEST_NAME);
    disk_discard(disk, NEW_MANIFEST_COPY_NAME);
    for (size_t i = 0; i < BUFFER_COUNT(unlisted, uint64_t); i++)
        disk_discard(disk, store_file_name(BUFFER_ITEMS(unlisted, uint64_t)[i]).text);
}

int directory_check_log_is_own(const struct disk *disk, const struct census *census, bool has_records,
                               struct error *err)
{
    if (census->backup_mark.text[0] == '\0' || !has_records)
        return 0;
    return error_set(err, -EBADMSG,
                     "%s is a backup that was copied over a store, whose log would change it; copy the "
                     "backup into an empty directory, or remove %s to keep the log",
                     disk->path, census->backup_mark.text);
}

/* ---- Locking ---- */

static int await_lock(const struct disk *disk, int fd, bool shared, int64_t wait_ms, const char *holder,
                      struct error *err)
{
    int rc;
    for (; (rc = disk->env->lock(disk->env, fd, shared)) == -EAGAIN && wait_ms > 0; wait_ms -= LOCK_RETRY_MS)
        usleep(LOCK_RETRY_MS * 1000);
    if (rc == -EAGAIN)
        return error_because(err, -EBUSY, REASON_IN_USE, "%s is in use by %s", disk->path, holder);
    return rc < 0 ? error_system(err, rc, "cannot lock %s", disk->path) : 0;
}

/* Returns 1 if the directory holds a store, or is empty and may get one. Any other must get no lock file. */
static int is_for_a_store(struct disk *disk, bool create, struct error *err)
{
    struct census census;
    int rc = directory_census(disk, &census, err);
    if (rc < 0)
        return rc;
    if (census.has_data || census.has_manifest_copy || census.backup_mark.text[0] != '\0')
        return 1;
    if (!census.has_manifest)
        return create && !census.has_strangers;
    /* Other programs have a file named MANIFEST too. */
    struct buffer bytes = {0};
    rc = disk_read_whole(disk, MANIFEST_NAME, &bytes, err);
    if (rc == 0)
        rc = slice_starts_with(buffer_slice(&bytes), slice_of(MANIFEST_MAGIC));
    buffer_free(&bytes);
    return rc;
}

/* Leaves `file` closed if the directory has no lock file and is not to get one. */
static int open_lock_file(struct disk *disk, bool create, struct descriptor *file, struct error *err)
{
    int rc = descriptor_open(file, disk, LOCK_NAME, disk->read_only ? ENV_READ : ENV_UPDATE, err);
    if (rc != -ENOENT)
        return rc;
    rc = disk->read_only ? 0 : is_for_a_store(disk, create, err);
    if (rc <= 0)
        return rc;
    rc = descriptor_open(file, disk, LOCK_NAME, ENV_CREATE, err);
    if (rc != -ENOSPC && rc != -EDQUOT)
        return rc;
    disk_discard(disk, RESERVE_NAME); /* a store on a full disk must still open */
    return descriptor_open(file, disk, LOCK_NAME, ENV_CREATE, err);
}

/* The lock on the directory is the one that release 0.1.0 heeds, but a network filesystem keeps it on one
 * machine. Only a lock on a regular file reaches the server. */
int directory_lock(struct disk *disk, bool create, int64_t wait_ms, struct error *err)
{
    int rc = create ? disk->env->make_dir(disk->env, disk->path) : 0;
    if (rc < 0 && rc != -EEXIST)
        return error_system(err, rc, "cannot make %s", disk->path);
    rc = disk->env->open_dir(disk->env, disk->path, &disk->directory_fd);
    if (rc < 0)
        return error_system(err, rc, "cannot open %s", disk->path);
    struct descriptor file = {.fd = -1};
    rc = await_lock(disk, disk->directory_fd, false, wait_ms, "another process", err);
    if (rc == 0)
        rc = open_lock_file(disk, create, &file, err);
    disk->lock_fd = file.fd;
    if (rc < 0 || file.fd < 0)
        return rc;
    return await_lock(disk, file.fd, disk->read_only, wait_ms, "another process, perhaps on another machine",
                      err);
}
