#include "engine/lsm/recover.h"

#include <stdlib.h>
#include <sys/random.h>

#include "engine/lsm/commit.h"
#include "engine/lsm/directory.h"
#include "engine/lsm/record.h"

/* ---- The manifest ---- */

static int check_directory_is_empty(struct disk *disk, struct error *err)
{
    struct census census;
    const int rc = directory_census(disk, &census, err);
    if (rc < 0)
        return rc;
    if (census.backup_mark.text[0] != '\0')
        return disk_damage(disk, MANIFEST_NAME, err, "the file is missing, or the backup was never finished");
    if (census.has_data)
        return disk_damage(disk, MANIFEST_NAME, err, "the file is missing");
    if (census.has_strangers)
        return error_set(err, -ENOTEMPTY, "%s is not empty, and is no cellfs data directory", disk->path);
    if (disk->read_only)
        return error_set(err, -ENOENT, "%s holds no store, and none is made read-only", disk->path);
    return 0;
}

static int start_new_store(struct disk *disk, struct buffer *bytes, struct error *err)
{
    struct manifest manifest = {.first_needed = 1};
    struct catalog catalog = {.namespaces = &(struct namespace_info){.name = DEFAULT_NAMESPACE},
                              .namespace_count = 1};
    int rc = check_directory_is_empty(disk, err);
    if (rc == 0 && getentropy(&manifest.id, sizeof manifest.id) < 0)
        rc = error_system(err, -errno, "cannot choose an id for the store");
    if (rc == 0)
        rc = manifest_encode(&manifest, &catalog, 1, bytes, err);
    if (rc == 0)
        rc = disk_sync_parent(disk, err);
    return rc < 0 ? rc : manifest_install(disk, buffer_slice(bytes), err);
}

static int load_manifest(struct lsm *lsm, struct buffer *bytes, struct manifest *manifest,
                         struct buffer *files, struct error *err)
{
    struct catalog *catalog = NULL;
    int rc = disk_read_whole(&lsm->pool.disk, MANIFEST_NAME, bytes, err);
    if (rc == -ENOENT)
        rc = start_new_store(&lsm->pool.disk, bytes, err);
    if (rc == 0)
        rc = manifest_decode(buffer_slice(bytes), &lsm->pool, manifest, &catalog, files, err);
    if (rc < 0)
        return rc;
    atomic_store(&lsm->catalog, catalog);
    atomic_store(&lsm->clock, manifest->time);
    lsm->id = manifest->id;
    for (size_t i = 0; rc == 0 && i < catalog->tables.count; i++)
        rc = lsm_equip_table(lsm, catalog->tables.items[i], err);
    catalog_seal(catalog);
    catalog_count_live_bytes(catalog, catalog);
    return rc;
}

/* ---- The log ---- */

struct destination {
    uint64_t family_id;
    uint64_t flushed_sequence;
    struct memstore *memstore;
};

struct replay {
    struct lsm *lsm;
    struct buffer destinations; /* by family id */
};

static int destination_order(const void *a, const void *b)
{
    const uint64_t x = ((const struct destination *)a)->family_id;
    const uint64_t y = ((const struct destination *)b)->family_id;
    return (x > y) - (x < y);
}

static int list_destinations(struct replay *replay, struct error *err)
{
    const struct table_list *tables = &lsm_catalog(replay->lsm)->tables;
    struct buffer *list = &replay->destinations;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = tables->items[i];
        for (size_t j = 0; j < table->family_count; j++) {
            const struct destination destination = {table->families[j].id, table->flushed_sequence,
                                                    table->families[j].active};
            buffer_add(list, slice_at(&destination, sizeof destination));
        }
    }
    if (!buffer_room(list, 0))
        return error_no_memory(err);
    qsort(list->data, BUFFER_COUNT(list, struct destination), sizeof(struct destination), destination_order);
    return buffer_check(list, err);
}

static int malformed(uint64_t sequence, struct error *err)
{
    return error_set(err, -EBADMSG, "record %llu is malformed; `cellfs repair` salvages what is left",
                     (unsigned long long)sequence);
}

static int replay_edit(struct lsm *lsm, struct memstore *memstore, const struct record_edit *edit,
                       uint64_t sequence, struct error *err)
{
    const struct tree_key key = {edit->row, edit->kind == EDIT_ROW_FLOOR ? RANK_ROW_FLOOR : RANK_COLUMN,
                                 edit->qualifier};
    struct tree_column *column = memstore_column(memstore, &key, key_hash(edit->row));
    if (!column)
        return error_no_memory(err);
    const struct edit *base = edit->kind == EDIT_APPEND ? memstore_latest_put(column) : NULL;
    if (edit->kind == EDIT_APPEND && (!base || base->value_len + edit->version.value.len > VALUE_MAX))
        return malformed(sequence, err);
    const uint64_t tick = ++lsm->last_tick;
    const struct edit *added = edit->kind <= EDIT_APPEND
                                   ? memstore_add_put(memstore, column, tick, &edit->version, base)
                                   : memstore_add_floor(memstore, column, tick, edit->version.timestamp);
    return added ? 0 : error_no_memory(err);
}

static int replay_record(void *context, uint64_t sequence, struct slice payload, struct error *err)
{
    const struct replay *replay = context;
    struct lsm *lsm = replay->lsm;
    struct reader in = reader_of(payload);
    const int64_t time = (int64_t)read_at_most(&in, NEVER / 2);
    atomic_store(&lsm->clock, MAX(atomic_load(&lsm->clock), time));

    struct record_edit edit = {0};
    do {
        if (!record_read_edit(&in, time, &edit))
            return malformed(sequence, err);
        const struct destination *to =
            bsearch(&(struct destination){.family_id = edit.family_id}, replay->destinations.data,
                    BUFFER_COUNT(&replay->destinations, struct destination), sizeof *to, destination_order);
        if (!to || sequence <= to->flushed_sequence)
            continue;
        const int rc = replay_edit(lsm, to->memstore, &edit, sequence, err);
        if (rc < 0)
            return rc;
        memstore_note_record(to->memstore, sequence, time);
    } while (reader_left(&in) > 0);
    return 0;
}

static int replay_log(struct lsm *lsm, const struct manifest *manifest, struct error *err)
{
    struct replay replay = {.lsm = lsm};
    const struct wal_replay how = {manifest->first_needed, manifest->synced, replay_record, &replay};
    int rc = list_destinations(&replay, err);
    if (rc == 0)
        rc = wal_open(&lsm->pool.disk, &how, &lsm->wal, err);
    buffer_free(&replay.destinations);
    atomic_store(&lsm->visible_tick, lsm->last_tick);
    return rc;
}

/* ---- Tidying ---- */

/* A crash can leave the copy one commit apart. It must not go on naming files that are about to be removed.
 */
static int renew_manifest_copy(struct disk *disk, struct slice manifest, struct error *err)
{
    struct buffer copy = {0};
    const bool is_true = disk_read_whole(disk, MANIFEST_COPY_NAME, &copy, err) == 0 &&
                         slice_equal(buffer_slice(&copy), manifest);
    buffer_free(&copy);
    const int rc = is_true ? 0 : manifest_install(disk, manifest, err);
    if (rc != -ENOSPC && rc != -EDQUOT)
        return rc;
    disk_discard(disk, MANIFEST_COPY_NAME); /* a store on a full disk must still open */
    return 0;
}

int lsm_recover(struct lsm *lsm, struct error *err)
{
    struct disk *disk = &lsm->pool.disk;
    struct manifest manifest = {0};
    struct buffer files = {0};
    struct buffer bytes = {0};
    int rc = load_manifest(lsm, &bytes, &manifest, &files, err);
    /* A process that was killed may have renamed this manifest into place and no more. It must be the durable
     * one before anything that the one before needed is removed. */
    if (rc == 0 && !disk->read_only)
        rc = disk_sync_names(disk, err);
    if (rc == 0)
        rc = replay_log(lsm, &manifest, err);
    if (rc == 0 && !disk->read_only)
        rc = renew_manifest_copy(disk, buffer_slice(&bytes), err);
    if (rc == 0 && !disk->read_only)
        rc = directory_sweep(disk, &files, err);
    files_release(&files);
    buffer_free(&bytes);
    if (rc == 0)
        lsm_take_stock_locked(lsm);
    return rc;
}
