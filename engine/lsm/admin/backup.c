/* A backup is a data directory without a log: the store's files at one point in time, plus its memstores
 * written as files. A backup is updated by one rename of its manifest, and until then no file that the
 * earlier manifest lists is touched.
 *
 * Once either directory has been written to on its own, the same file number may mean different content. So
 * files are recognized by their digests, and copied files get numbers that the backup has never used. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/lsm/background/flush.h"
#include "engine/lsm/catalog/closed_directory.h"
#include "engine/lsm/state/ops.h"

/* Each backup writes the memstores out again, so they are flushed first if they are larger than this. */
#define SMALL_MEMSTORES_BYTES MIB

struct backup {
    struct lsm *lsm;
    struct closed_directory *target;
    /* The struct file_meta of the earlier backup's files, ordered by digest. A file's size is set to 0 once
     * it is reused. */
    struct buffer reusable;
    struct backup_report *report;
    struct call *call;

    /* These fields hold the state of the store that is copied. */
    struct catalog *catalog;
    uint64_t read_point;
    uint64_t last_record;
};

/* ---- The earlier backup ---- */

static int create_marker(struct disk *disk, const struct file_name *marker, struct error *err)
{
    struct descriptor file;
    int rc = disk_sync_parent(disk, err);
    if (rc == 0)
        rc = descriptor_open(&file, disk, marker->text, ENV_CREATE, err);
    if (rc == 0)
        descriptor_close(&file);
    return rc;
}

/* Locks the target, and checks that it is empty or a backup of this store. The backup marker is created
 * before all other files. It distinguishes an unfinished backup from a store that has lost its manifest, and
 * a backup from the original store. */
static int take_directory(struct closed_directory *target, uint64_t id, struct error *err)
{
    struct disk *disk = &target->disk;
    const struct directory_listing *listing = &target->listing;
    struct file_name marker;
    (void)snprintf(marker.text, sizeof marker.text, BACKUP_MARKER_PREFIX "%016" PRIx64, id);

    int rc = directory_lock(disk, true, 0, err);
    if (rc == 0)
        rc = directory_list(disk, &target->listing, err);
    if (rc < 0 || strcmp(listing->backup_marker.text, marker.text) == 0)
        return rc;
    if (listing->backup_marker.text[0] != '\0')
        return error_set(err, -EEXIST, "%s is a backup of another store", disk->path);
    if (listing->has_manifest || listing->has_manifest_copy || listing->has_data)
        return error_set(err, -EEXIST, "%s holds a store that is no backup, or a backup that was written to",
                         disk->path);
    if (listing->has_foreign_names)
        return error_set(err, -ENOTEMPTY, "%s is not empty, and is no backup", disk->path);
    return create_marker(disk, &marker, err);
}

static int digest_order(const void *a, const void *b)
{
    return number_order(&((const struct file_meta *)a)->digest, &((const struct file_meta *)b)->digest);
}

static int list_reusable(struct backup *backup, struct error *err)
{
    const struct buffer *files = &backup->target->files;
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file *); i++) {
        struct file *file = BUFFER_ITEMS(files, struct file *)[i];
        if (file_check_ends(file, err) == 0)
            buffer_add(&backup->reusable, slice_at(&file->meta, sizeof file->meta));
    }
    if (!buffer_reserve(&backup->reusable, 0))
        return error_no_memory(err);
    qsort(backup->reusable.data, BUFFER_COUNT(&backup->reusable, struct file_meta), sizeof(struct file_meta),
          digest_order);
    return buffer_check(&backup->reusable, err);
}

static int survey_target(struct backup *backup, struct error *err)
{
    struct closed_directory *target = backup->target;
    struct disk *disk = &target->disk;
    int rc = take_directory(target, backup->lsm->id, err);
    /* Sync the directory first: the marker, or a manifest that a killed backup renamed into place, may not be
     * durable yet. */
    if (rc == 0)
        rc = disk_sync_names(disk, err);
    if (rc < 0)
        return rc;
    rc = closed_directory_load(target, MANIFEST_NAME, err);
    if (rc == 0 && target->manifest.id != backup->lsm->id)
        return error_set(err, -EEXIST, "%s holds another store", disk->path);
    if (rc == 0)
        rc = closed_directory_sweep(target, &target->files, err);
    return rc == 0 || rc == -ENOENT || rc == -EBADMSG ? list_reusable(backup, err) : rc;
}

/* Returns the number of an earlier file with this content, or 0 if there is none. No file is returned
 * twice. */
static uint64_t take_reusable(const struct buffer *reusable, const struct file_meta *wanted)
{
    struct file_meta *first = BUFFER_ITEMS(reusable, struct file_meta);
    const size_t count = BUFFER_COUNT(reusable, struct file_meta);
    struct file_meta *meta = bsearch(wanted, first, count, sizeof *first, digest_order);
    while (meta && meta > first && meta[-1].digest == wanted->digest)
        meta--;
    for (; meta && meta < first + count && meta->digest == wanted->digest; meta++) {
        if (meta->size == wanted->size) {
            meta->size = 0;
            return meta->number;
        }
    }
    return 0;
}

/* ---- The state to copy ---- */

static int flush_large_memstores(struct lsm *lsm, struct call *call)
{
    pthread_mutex_lock(&lsm->writer.lock);
    const bool large = lsm->pressure.unflushed_bytes > SMALL_MEMSTORES_BYTES;
    pthread_mutex_unlock(&lsm->writer.lock);
    /* Ignore a failed flush: a store on a full or failing disk needs its backup all the more. */
    const int rc = large && !lsm->store.read_only ? flush_table(lsm, 0, call) : 0;
    return rc == -EINTR ? rc : 0;
}

/* Holds the store's catalog, and gives the target a copy of it. */
static int capture_store(struct backup *backup, struct error *err)
{
    struct lsm *lsm = backup->lsm;
    pthread_mutex_lock(&lsm->writer.lock);
    backup->catalog = catalog_copy(lsm_catalog(lsm));
    backup->read_point = atomic_load(&lsm->writer.read_point);
    backup->last_record = wal_last(lsm->wal);
    const int64_t now = lsm_trusted_time(lsm);
    pthread_mutex_unlock(&lsm->writer.lock);
    if (!backup->catalog)
        return error_no_memory(err);

    const struct manifest manifest = {
        .id = lsm->id, .first_needed = 1, .synced = backup->last_record, .time = now};
    const uint64_t next_id = MAX(lsm->next_id, backup->target->next_id);
    struct buffer bytes = {0};
    int rc = manifest_encode(&manifest, backup->catalog, next_id, &bytes, err);
    if (rc == 0)
        rc = closed_directory_adopt(backup->target, buffer_slice(&bytes), err);
    buffer_free(&bytes);
    return rc;
}

/* ---- Copying ---- */

struct copy {
    struct descriptor to;
    uint64_t done;
    struct call *call;
};

static int write_piece(void *context, struct slice piece, struct error *err)
{
    struct copy *copy = context;
    int rc = call_check_cancelled(copy->call);
    if (rc == 0)
        rc = descriptor_write(&copy->to, copy->done, piece, err);
    copy->done += piece.len;
    return rc;
}

static int copy_file(struct backup *backup, struct file *file, struct file *copied, struct error *err)
{
    copied->meta.number = backup->target->next_id++;
    copied->live_bytes = 0; /* Deletes the copy with its last reference, unless the backup is committed. */
    struct copy copy = {.call = backup->call};
    int rc = descriptor_open(&copy.to, &backup->target->disk, store_file_name(copied->meta.number).text,
                             ENV_CREATE, err);
    if (rc == 0)
        rc = file_read_all(file, write_piece, &copy, err);
    if (rc == 0)
        rc = descriptor_sync(&copy.to, err);
    descriptor_close(&copy.to);
    backup->report->copied_files++;
    backup->report->copied_bytes += file->meta.size;
    return rc;
}

static int copy_files(struct backup *backup, struct error *err)
{
    struct buffer files = {0};
    int rc = catalog_files(backup->catalog, &files, err);
    for (size_t i = 0; rc == 0 && i < BUFFER_COUNT(&files, struct file *); i++) {
        struct file *file = BUFFER_ITEMS(&files, struct file *)[i];
        struct file *copied = BUFFER_ITEMS(&backup->target->files, struct file *)[i];
        copied->meta.number = take_reusable(&backup->reusable, &file->meta);
        if (copied->meta.number == 0) {
            rc = copy_file(backup, file, copied, err);
        } else {
            backup->report->kept_files++;
            backup->report->kept_bytes += file->meta.size;
        }
    }
    buffer_free(&files);
    return rc;
}

static int copy_memstores(struct backup *backup)
{
    struct closed_directory *target = backup->target;
    const size_t before = BUFFER_COUNT(&target->files, struct file *);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < backup->catalog->tables.count; i++)
        rc = closed_directory_add_memstores(target, backup->catalog->tables.items[i], backup->read_point,
                                            target->catalog->tables.items[i], backup->call);
    backup->report->copied_files += BUFFER_COUNT(&target->files, struct file *) - before;
    backup->report->copied_bytes += target->pool.bytes_written;
    return rc;
}

int lsm_backup(struct store *store, const char *path, struct backup_report *report, struct call *call)
{
    struct backup backup = {.lsm = lsm_of(store), .report = report, .call = call};
    struct error *err = &call->error;
    *report = (struct backup_report){0};
    int rc = call_may_wait(call);
    if (rc == 0)
        rc = closed_directory_new(backup.lsm->disk.env, path, false, &backup.target, err);
    if (rc < 0)
        return rc;
    rc = survey_target(&backup, err);
    if (rc == 0)
        rc = flush_large_memstores(backup.lsm, call);
    if (rc == 0)
        rc = capture_store(&backup, err);
    if (rc == 0)
        rc = copy_files(&backup, err);
    if (rc == 0)
        rc = copy_memstores(&backup);
    if (rc == 0)
        rc = closed_directory_commit(backup.target, backup.last_record, err);
    if (rc == 0)
        closed_directory_tidy(backup.target);
    closed_directory_free(backup.target);
    catalog_free(backup.catalog);
    buffer_free(&backup.reusable);
    return rc;
}
