/* A data directory as a whole: who holds it, and which of the files in it are ours. */
#pragma once

#include "engine/lsm/catalog/manifest.h"

/* An empty file with this name, and then a store's id in hex, marks a backup of that store. */
#define BACKUP_MARK_PREFIX "BACKUP-"

/* Repair keeps the damaged files in a directory with this name and a number. */
#define DAMAGED_PREFIX "damaged-"

/* What the names in a directory tell. */
struct census {
    bool has_manifest;
    bool has_manifest_copy;
    bool has_data;                /* a file that only comes after the first manifest */
    bool has_strangers;           /* a name that is none of ours */
    struct file_name backup_mark; /* empty if it has none */
    uint64_t highest_file;        /* these three are 0 if there is none */
    uint64_t highest_segment;
    uint64_t highest_repair;
};

/* Keeps other processes out of the directory until disk_free, or fails with EBUSY. With `create` it makes the
 * directory first. A read-only disk keeps out only the writers of other machines. */
MUST_CHECK int directory_lock(struct disk *disk, bool create, int64_t wait_ms, struct error *err);

MUST_CHECK int directory_census(struct disk *disk, struct census *census, struct error *err);

/* Removes what a flush, compaction or import wrote and never committed, or replaced and never deleted. The
 * manifest that lists `live_files` must be durable. */
MUST_CHECK int directory_sweep(struct disk *disk, const struct buffer *live_files, struct error *err);

/* A backup loses its mark before its first write, so a log with records is another store's: EBADMSG. */
MUST_CHECK int directory_check_log_is_own(const struct disk *disk, const struct census *census,
                                          bool has_records, struct error *err);

/* A crash leaves store files that the manifest does not list, but never takes or replaces one that it does.
 * Where both are found, the manifest may be another moment's, and the former all that is left of the data.
 * `strays` then gets their numbers, as uint64_t. */
MUST_CHECK int directory_find_strays(struct disk *disk, const struct buffer *live_files,
                                     struct buffer *strays, struct error *err);

/* A directory on which no store is open, as backup and the offline tools see it. */
struct directory {
    struct file_pool pool;
    struct census census;
    struct manifest manifest;
    struct catalog *catalog; /* NULL until a manifest is adopted */
    struct buffer files;     /* as manifest_decode gives them */
};

/* It neither locks nor reads anything. */
MUST_CHECK int directory_new(const struct env *env, const char *path, bool read_only, struct directory **out,
                             struct error *err);
void directory_free(struct directory *directory);

/* Replaces the catalog by the unsealed one of a manifest, given as bytes or by its file's name. */
MUST_CHECK int directory_adopt(struct directory *directory, struct slice manifest, struct error *err);
MUST_CHECK int directory_load(struct directory *directory, const char *name, struct error *err);

/* Takes over the reference to a new file, whose number is the highest, also when it fails. */
MUST_CHECK int directory_add_file(struct directory *directory, struct file *file, struct error *err);

/* Adds a store file of which nothing is known but its number. */
MUST_CHECK int directory_adopt_file(struct directory *directory, uint64_t number, struct file **file,
                                    struct error *err);

/* Writes the memstores of `from`, as they were at `tick`, as the newest files of `to`. */
MUST_CHECK int directory_add_memstores(struct directory *directory, const struct table *from, uint64_t tick,
                                       struct table *to, struct call *call);

/* Makes `catalog` the directory's, durably, with a log that is empty and starts after record `last`. */
MUST_CHECK int directory_commit(struct directory *directory, uint64_t last, struct error *err);

/* After a commit: removes the files that it has no more use for. What stays goes when the store is opened. */
void directory_tidy(struct directory *directory);
