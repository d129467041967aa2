#include "engine/lsm/catalog/directory.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/lsm/file/file_io.h"
#include "engine/lsm/merge/write_merged.h"

#define LOCK_RETRY_MS 10
#define CACHE_BYTES (16 * MIB)

/* No segment holds so many records. */
#define SEGMENT_RECORDS_MAX (UINT64_C(1) << 32)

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

static int discard_all_but(struct disk *disk, const char *ending, const struct buffer *kept,
                           struct error *err)
{
    struct buffer numbers = {0};
    const int rc = disk_list(disk, ending, &numbers, err);
    for (size_t i = 0; rc == 0 && i < BUFFER_COUNT(&numbers, uint64_t); i++) {
        const uint64_t number = BUFFER_ITEMS(&numbers, uint64_t)[i];
        if (!files_find(kept, number))
            disk_discard(disk, numbered_name(number, ending).text);
    }
    buffer_free(&numbers);
    return rc;
}

int directory_sweep(struct disk *disk, const struct buffer *live_files, struct error *err)
{
    disk_discard(disk, NEW_MANIFEST_NAME);
    disk_discard(disk, NEW_MANIFEST_COPY_NAME);
    return discard_all_but(disk, STORE_FILE_ENDING, live_files, err);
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

int directory_find_strays(struct disk *disk, const struct buffer *live_files, struct buffer *strays,
                          struct error *err)
{
    int rc = disk_list(disk, STORE_FILE_ENDING, strays, err);
    uint64_t *numbers = BUFFER_ITEMS(strays, uint64_t);
    const size_t count = BUFFER_COUNT(strays, uint64_t);
    size_t unlisted = 0;
    for (size_t i = 0; i < count; i++)
        if (!files_find(live_files, numbers[i]))
            numbers[unlisted++] = numbers[i];
    for (size_t i = 0; rc == 0 && unlisted > 0 && i < BUFFER_COUNT(live_files, struct file *); i++)
        rc = file_check_ends(BUFFER_ITEMS(live_files, struct file *)[i], err);
    strays->len = rc < 0 ? unlisted * sizeof *numbers : 0;
    return rc == -EBADMSG ? 0 : rc;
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

/* ---- Without an open store ---- */

int directory_new(const struct env *env, const char *path, bool read_only, struct directory **out,
                  struct error *err)
{
    struct directory *directory = malloc(sizeof *directory);
    if (!directory)
        return error_no_memory(err);
    *directory = (struct directory){0};
    int rc = cache_init(&directory->pool.cache, &directory->pool.epoch, CACHE_BYTES, err);
    if (rc == 0)
        rc = file_pool_init(&directory->pool, env, path, read_only, err);
    if (rc < 0) {
        directory_free(directory);
        return rc;
    }
    *out = directory;
    return 0;
}

static void drop_catalog(struct directory *directory)
{
    catalog_free(directory->catalog);
    directory->catalog = NULL;
    files_release(&directory->files);
}

void directory_free(struct directory *directory)
{
    if (!directory)
        return;
    drop_catalog(directory);
    cache_free(&directory->pool.cache);
    disk_free(&directory->pool.disk);
    free(directory);
}

int directory_adopt(struct directory *directory, struct slice manifest, struct error *err)
{
    struct file_pool *pool = &directory->pool;
    drop_catalog(directory);
    const int rc =
        manifest_decode(manifest, pool, &directory->manifest, &directory->catalog, &directory->files, err);
    if (rc < 0)
        drop_catalog(directory);
    /* A new file must not take the place of any that is there. */
    pool->next_number = MAX(pool->next_number, directory->census.highest_file + 1);
    return rc;
}

int directory_load(struct directory *directory, const char *name, struct error *err)
{
    struct buffer bytes = {0};
    int rc = disk_read_whole(&directory->pool.disk, name, &bytes, err);
    if (rc == 0)
        rc = directory_adopt(directory, buffer_slice(&bytes), err);
    buffer_free(&bytes);
    return rc;
}

int directory_add_file(struct directory *directory, struct file *file, struct error *err)
{
    buffer_add(&directory->files, slice_at((const void *)&file, sizeof(struct file *)));
    if (directory->files.failed)
        file_unref(file);
    return buffer_check(&directory->files, err);
}

int directory_adopt_file(struct directory *directory, uint64_t number, struct file **file, struct error *err)
{
    struct file_facts facts = {.number = number, .written_at = directory->manifest.time};
    struct descriptor descriptor;
    int rc = descriptor_open(&descriptor, &directory->pool.disk,
                             numbered_name(number, STORE_FILE_ENDING).text, ENV_READ, err);
    if (rc == 0)
        rc = descriptor_size(&descriptor, &facts.size, err);
    descriptor_close(&descriptor);
    if (rc < 0)
        return rc;
    *file = file_new(&directory->pool, &facts);
    if (!*file)
        return error_no_memory(err);
    (*file)->live_bytes = 1; /* or its last reference would delete it */
    return directory_add_file(directory, *file, err);
}

static int add_memstore(struct directory *directory, const struct family *family, struct memstore *memstore,
                        uint64_t tick, struct table *to, struct call *call)
{
    if (memstore_bytes(memstore) == 0)
        return 0;
    struct run run = {0};
    int rc = rewrite_memstore(&directory->pool, family->schema, memstore, tick, directory->manifest.time,
                              directory->manifest.time, false, &to->arena, &run, call);
    if (rc < 0 || !run.file)
        return rc;
    run.family_id = family->id;
    rc = directory_add_file(directory, run.file, &call->error);
    return rc < 0 ? rc : table_add_run(to, &run, &call->error);
}

int directory_add_memstores(struct directory *directory, const struct table *from, uint64_t tick,
                            struct table *to, struct call *call)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < from->family_count; i++) {
        const struct family *family = &from->families[i];
        rc = add_memstore(directory, family, family->frozen, tick, to, call);
        if (rc == 0)
            rc = add_memstore(directory, family, family->active, tick, to, call);
    }
    return rc;
}

int directory_commit(struct directory *directory, uint64_t last, struct error *err)
{
    /* The log starts beyond all the records that the old segments can hold, so they count for nothing from
     * the moment of the rename. */
    const uint64_t highest = directory->census.highest_segment;
    directory->manifest.synced = MAX(last, highest > 0 ? highest + SEGMENT_RECORDS_MAX : 0);
    directory->manifest.first_needed = directory->manifest.synced + 1;
    catalog_seal(directory->catalog);

    struct buffer bytes = {0};
    int rc =
        manifest_encode(&directory->manifest, directory->catalog, directory->pool.next_number, &bytes, err);
    if (rc == 0)
        rc = manifest_install(&directory->pool.disk, buffer_slice(&bytes), err);
    if (rc == 0 || err->reason == REASON_OUTCOME_UNKNOWN)
        catalog_count_live_bytes(directory->catalog, NULL);
    buffer_free(&bytes);
    return rc;
}

void directory_tidy(struct directory *directory)
{
    struct disk *disk = &directory->pool.disk;
    struct buffer live = {0};
    struct error ignored;
    if (catalog_files(directory->catalog, &live, &ignored) == 0 &&
        directory_sweep(disk, &live, &ignored) == 0)
        discard_all_but(disk, LOG_ENDING, &(struct buffer){0}, &ignored);
    buffer_free(&live);
}
