#include "engine/lsm/open/open.h"

#include <stdlib.h>

#include "engine/lsm/background/flush.h"
#include "engine/lsm/background/threads.h"
#include "engine/lsm/catalog/directory.h"
#include "engine/lsm/open/replay.h"
#include "engine/lsm/state/catalog_commit.h"
#include "engine/lsm/state/ops.h"

/* A log longer than this is flushed at closing, so that the next opening is quick. A shorter one is not worth
 * the small files. */
#define SHORT_LOG_BYTES (2 * MIB)

/* ---- Recovering the manifest ---- */

static int check_directory_is_empty(struct disk *disk, struct error *err)
{
    struct directory_listing listing;
    const int rc = directory_list(disk, &listing, err);
    if (rc < 0)
        return rc;
    if (listing.backup_marker.text[0] != '\0')
        return error_set(err, -EBADMSG,
                         "%s is a backup that was never finished, or has lost its " MANIFEST_NAME
                         ": run `cellfs backup` again, or else `cellfs repair`",
                         disk->path);
    if (listing.has_data || listing.has_manifest_copy)
        return disk_damage(disk, MANIFEST_NAME, err, "the file is missing");
    if (listing.has_foreign_names)
        return error_set(err, -ENOTEMPTY, "%s is not empty, and is no cellfs data directory", disk->path);
    if (disk->read_only)
        return error_set(err, -ENOENT, "%s holds no store, and none is made read-only", disk->path);
    return 0;
}

/* The copy is written only once the manifest is durable. A copy without a manifest is therefore always
 * damage, and never what a power cut has left of a new store. */
static int start_new_store(struct disk *disk, struct buffer *bytes, struct error *err)
{
    int rc = check_directory_is_empty(disk, err);
    if (rc == 0)
        rc = manifest_encode_new(bytes, err);
    if (rc == 0)
        rc = disk_sync_parent(disk, err);
    if (rc == 0)
        rc = disk_write_whole(disk, NEW_MANIFEST_NAME, buffer_slice(bytes), err);
    return rc < 0 ? rc : disk_rename(disk, NEW_MANIFEST_NAME, MANIFEST_NAME, err);
}

static int load_manifest(struct lsm *lsm, struct buffer *bytes, struct manifest *manifest,
                         struct buffer *files, struct error *err)
{
    struct catalog *catalog = NULL;
    int rc = disk_read_whole(&lsm->disk, MANIFEST_NAME, bytes, err);
    if (rc == -ENOENT)
        rc = start_new_store(&lsm->disk, bytes, err);
    if (rc == 0)
        rc = manifest_decode(buffer_slice(bytes), &lsm->pool, manifest, &catalog, files, err);
    if (rc < 0)
        return rc;
    atomic_store(&lsm->catalog, catalog);
    atomic_store(&lsm->reserve.manifest_bytes, bytes->len);
    lsm->id = manifest->id;
    for (size_t i = 0; rc == 0 && i < catalog->tables.count; i++)
        rc = lsm_init_families(lsm, catalog->tables.items[i], err);
    catalog_seal(catalog);
    catalog_count_live_bytes(catalog, catalog);
    return rc;
}

static int find_leftovers(struct disk *disk, const struct buffer *files, struct buffer *unlisted,
                          struct error *err)
{
    int rc = directory_find_unlisted(disk, files, unlisted, err);
    if (rc == 0 && (rc = directory_check_unlisted(files, unlisted, err)) == -EBADMSG)
        return disk_damage(disk, MANIFEST_NAME, err,
                           "it lists files that are missing or different, and not others that are there");
    return rc;
}

/* ---- Recovering the log ---- */

/* Returns the latest time at which a file was written, if that was a while ago: the machine's clock has stood
 * by that time since. Without this, a store that is never open for long would never come to trust its
 * clock. */
static int64_t time_shown_by_files(struct lsm *lsm, const struct buffer *files)
{
    const int64_t tried = lsm->disk.env->now_ms(lsm->disk.env) - CLOCK_TRIAL_MS;
    int64_t latest = 0;
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file *); i++) {
        const int64_t written_at = BUFFER_ITEMS(files, struct file *)[i]->meta.written_at;
        if (written_at < tried)
            latest = MAX(latest, written_at);
    }
    return latest;
}

static int replay_log(struct lsm *lsm, const struct manifest *manifest, int64_t *time, struct error *err)
{
    struct replay replay = {.time = manifest->time};
    const struct wal_replay how = {manifest->first_needed, manifest->synced, replay_record, &replay};
    int rc = replay_begin(&replay, lsm_catalog(lsm), err);
    if (rc == 0)
        rc = wal_open(&lsm->disk, &how, &lsm->wal, err);
    replay_free(&replay);
    lsm->writer.last_edit_number = replay.last_edit_number;
    *time = replay.time;
    atomic_store(&lsm->writer.read_point, lsm->writer.last_edit_number);
    return rc;
}

static int note_backup_marker(struct lsm *lsm, const struct manifest *manifest, struct error *err)
{
    struct directory_listing listing;
    const int rc = directory_list(&lsm->disk, &listing, err);
    lsm->writer.backup_marker = listing.backup_marker;
    return rc < 0
               ? rc
               : directory_check_log_is_own(&lsm->disk, &listing, wal_last(lsm->wal) > manifest->synced, err);
}

/* ---- Tidying ---- */

/* A crash can leave the manifest's copy one commit apart. The copy must not go on naming files that are about
 * to be removed. */
static int renew_manifest_copy(struct disk *disk, struct slice manifest, struct error *err)
{
    struct buffer copy = {0};
    const bool is_true = disk_read_whole(disk, MANIFEST_COPY_NAME, &copy, err) == 0 &&
                         slice_equal(buffer_slice(&copy), manifest);
    buffer_free(&copy);
    const int rc = is_true ? 0 : manifest_install(disk, manifest, err);
    if (rc != -ENOSPC && rc != -EDQUOT)
        return rc;
    disk_discard(disk, MANIFEST_COPY_NAME); /* A store on a full disk must still open. */
    return 0;
}

/* Gives the store its catalog and log. In an empty directory it starts a new store. `time` gets the latest
 * time that the store has trusted. */
static int recover(struct lsm *lsm, int64_t *time, struct error *err)
{
    struct disk *disk = &lsm->disk;
    struct manifest manifest = {0};
    struct buffer files = {0};
    struct buffer unlisted = {0};
    struct buffer bytes = {0};
    int rc = load_manifest(lsm, &bytes, &manifest, &files, err);
    if (rc == 0 && !disk->read_only)
        rc = find_leftovers(disk, &files, &unlisted, err);
    /* A process may have been killed just after renaming this manifest into place. The rename must be durable
     * before anything that the previous manifest needed is removed. */
    if (rc == 0 && !disk->read_only)
        rc = disk_sync_names(disk, err);
    if (rc == 0)
        rc = replay_log(lsm, &manifest, time, err);
    if (rc == 0)
        *time = MAX(*time, time_shown_by_files(lsm, &files));
    if (rc == 0)
        rc = note_backup_marker(lsm, &manifest, err);
    if (rc == 0 && !disk->read_only)
        rc = renew_manifest_copy(disk, buffer_slice(&bytes), err);
    if (rc == 0 && !disk->read_only)
        directory_sweep(disk, &unlisted);
    buffer_free(&unlisted);
    files_release(&files);
    buffer_free(&bytes);
    if (rc == 0)
        lsm_recount_locked(lsm);
    return rc;
}

/* ---- Closing and opening ---- */

static void free_store(struct lsm *lsm)
{
    wal_close(lsm->wal);
    catalog_free(lsm_catalog(lsm));
    page_pool_trim(&lsm->memstores.pages);
    cache_free(&lsm->pool.cache);
    disk_free(&lsm->disk);
    buffer_free(&lsm->writer.steps);
    buffer_free(&lsm->writer.creations);
    pthread_cond_destroy(&lsm->writer.progress);
    for (size_t i = 0; i < WORKER_KINDS; i++)
        pthread_cond_destroy(&lsm->background.workers[i].wake);
    free(lsm);
}

static int change_nothing(UNUSED struct lsm *lsm, UNUSED struct catalog *edited, UNUSED const void *context,
                          UNUSED struct error *err)
{
    return 0;
}

/* Flushes a long log, and commits. Either way the manifest records where the log ends, so that even the loss
 * of a whole segment is noticed. */
static int record_log_end(struct lsm *lsm, struct call *call)
{
    const int rc = wal_bytes(lsm->wal) > SHORT_LOG_BYTES ? flush_table(lsm, 0, call) : 0;
    const int committed = wal_bytes(lsm->wal) > 0 ? lsm_commit(lsm, change_nothing, NULL, &call->error) : 0;
    return MIN(rc, committed);
}

static int lsm_close(struct store *store, struct error *err)
{
    struct lsm *lsm = lsm_of(store);
    threads_stop(lsm);
    const int rc = wal_sync(lsm->wal, wal_last(lsm->wal), err);
    struct call call = {0};
    if (rc == 0 && !store->read_only && record_log_end(lsm, &call) < 0)
        /* Nothing is lost, since the log has every write. */
        error_log_add(lsm->errors, "closing", call.error.message);
    free_store(lsm);
    return rc;
}

static int64_t lsm_clock(struct store *store)
{
    return lsm_now(lsm_of(store));
}

static const struct store_ops lsm_ops = {
    .close = lsm_close,
    .now = lsm_clock,
    .get = lsm_get,
    .scan = lsm_scan,
    .open_view = lsm_open_view,
    .mutate = lsm_mutate,
    .mutate_atomically = lsm_mutate_atomically,
    .admit = lsm_admit,
    .release = lsm_release,
    .move = lsm_move,
    .sync = lsm_sync,
    .load = lsm_load,
    .namespaces = lsm_namespaces,
    .tables = lsm_tables,
    .describe = lsm_describe,
    .regions = lsm_regions,
    .snapshots = lsm_snapshots,
    .administer = lsm_administer,
    .backup = lsm_backup,
    .status = lsm_status,
    .space = lsm_space,
};

static void shrink_cache(void *cache)
{
    cache_shrink(cache);
}

/* By default the cache gets whatever memstores and loans do not currently hold, which is at least an eighth.
 * If the cache has a fixed size, memstores and loans divide the rest in their usual proportion. */
static int divide_memory(struct lsm *lsm, const struct store_options *options, struct error *err)
{
    struct budget *budget = &lsm->store.budget;
    struct cache *cache = &lsm->pool.cache;
    budget_init(budget, options->memory_bytes);
    lsm->memory_bytes = budget->total_bytes;
    const size_t cache_bytes =
        options->fixed_cache ? lsm->memory_bytes / 100 * options->cache_percent : lsm->memory_bytes;
    const size_t rest = options->fixed_cache ? lsm->memory_bytes - cache_bytes : lsm->memory_bytes / 8 * 7;
    budget->lendable_bytes = rest / 7 * 3;
    lsm->pressure.memstore_limit = lsm->memstores.pages.limit_bytes = rest - budget->lendable_bytes;
    const int rc = cache_init(cache, &lsm->epoch, cache_bytes, err);
    if (!options->fixed_cache) {
        cache->taken_bytes = &lsm->memstores.pages.held_bytes;
        cache->budget = budget;
        budget->make_room = shrink_cache;
        budget->context = cache;
    }
    return rc;
}

/* The store cannot tell whether the machine's clock is wrong now or was wrong before, so its own clock goes
 * back only if the user asks for a reset. */
static int start_clock(struct lsm *lsm, int64_t recorded, bool reset, struct error *err)
{
    const struct env *env = lsm->disk.env;
    const bool goes_back = reset && recorded > env->now_ms(env);
    struct call call = {0};
    store_clock_init(&lsm->clock, env, lsm->errors, goes_back ? 0 : recorded);
    if (!goes_back || lsm->store.read_only)
        return 0;
    /* Flush and commit, or the log and the manifest would bring the old time back at the next opening. */
    int rc = flush_table(lsm, 0, &call);
    if (rc == 0)
        rc = lsm_commit(lsm, change_nothing, NULL, &call.error);
    if (rc < 0)
        *err = call.error;
    return rc;
}

int lsm_open(const char *path, const struct store_options *options, struct store **out, struct error *err)
{
    struct lsm *lsm = malloc(sizeof *lsm);
    if (!lsm)
        return error_no_memory(err);
    *lsm = (struct lsm){
        .store = {.ops = &lsm_ops,
                  .read_only = options->read_only,
                  .abilities = {.catalog_valid_ms = NEVER,
                                .keeps_scratch = true,
                                .orders_changes = true,
                                .has_views = true,
                                .has_atomic_batches = true}},
        .errors = options->errors,
        .memstores = {.pages.lock = ADAPTIVE_LOCK, .lock = PLAIN_LOCK},
        .reserve = {.disk = &lsm->disk, .lock = PLAIN_LOCK},
        .writer.lock = ADAPTIVE_LOCK,
        .background = {.manual = options->no_background_threads, .flush_lock = PLAIN_LOCK},
        .commits.lock = PLAIN_LOCK,
        .tasks.lock = PLAIN_LOCK,
    };
    pthread_cond_init(&lsm->writer.progress, NULL);
    for (size_t i = 0; i < WORKER_KINDS; i++) {
        lsm->background.workers[i] = (struct worker){.lsm = lsm, .wanted = true};
        pthread_cond_init(&lsm->background.workers[i].wake, NULL);
    }
    int64_t recorded_time = 0;
    int rc = divide_memory(lsm, options, err);
    if (rc == 0)
        rc = disk_init(&lsm->disk, options->env, path, options->read_only, err);
    if (rc == 0)
        rc = file_pool_init(&lsm->pool, &lsm->disk, &lsm->epoch, &lsm->next_id, err);
    if (rc == 0)
        rc = directory_lock(&lsm->disk, !options->read_only, options->lock_wait_ms, err);
    if (rc == 0)
        rc = recover(lsm, &recorded_time, err);
    if (rc == 0 && !options->read_only)
        reserve_open(&lsm->reserve);
    if (rc == 0)
        rc = start_clock(lsm, recorded_time, options->reset_clock, err);
    if (rc == 0 && !options->read_only && !options->no_background_threads)
        rc = threads_start(lsm, err);
    if (rc < 0) {
        threads_stop(lsm);
        free_store(lsm);
        return rc;
    }
    *out = &lsm->store;
    return 0;
}
