/* The one interface to a store, be it a data directory or a cluster.
 *
 * Any thread may call anything; a cursor or a loader takes one thread at a time. A table goes by its full
 * name, "namespace:table". Arguments are borrowed only for the call. What a call returns in an arena lasts as
 * long as that arena. Every call that takes a `struct call` may block, and heeds its `no_wait` and
 * `cancelled`. It is EACCES unless the call's identity has the right that it needs. A cursor or a loader
 * keeps the right with which it was opened. */
#pragma once

#include <sys/statvfs.h>

#include "engine/base/call.h"
#include "engine/base/system/budget.h"
#include "engine/base/system/env.h"
#include "engine/base/system/error_log.h"
#include "engine/base/system/thread_pool.h"
#include "engine/model/mutation.h"
#include "engine/model/names.h"
#include "engine/model/schema.h"
#include "engine/model/selection.h"
#include "engine/store/access.h"
#include "engine/store/changes.h"
#include "engine/store/cluster_options.h"

struct store;
struct cursor;
struct loader;

/* ---- Opening ---- */

/* Zero is the default throughout. */
struct store_options {
    bool read_only;        /* every change is EROFS, and no file is touched */
    uint64_t memory_bytes; /* the budget for memstores, caches, imports and scans; 256 MiB */
    bool fixed_cache;      /* the cache gets `cache_percent` of it, instead of what the load leaves */
    unsigned cache_percent;
    bool reset_clock;         /* a data directory takes the machine's time, even if it has seen a later one */
    int64_t lock_wait_ms;     /* how long to wait for another process to leave the data directory */
    struct error_log *errors; /* receives background failures; it must outlive the store */
    const struct env *env;
    /* Start no threads: upkeep happens only when a write needs room, and at ADMIN_UPKEEP. A test's history
     * then repeats exactly. */
    bool manual_upkeep;
    struct access access;
    struct cluster_options cluster;
};

/* Takes one option as users type it, such as "memory=1G". Returns 1 if it is taken, and 0 if it is none of a
 * store's. `options` may borrow from `option`. */
MUST_CHECK int store_options_parse(struct store_options *options, const char *option, struct error *err);

/* Whether the address is a directory's. One that only looks like a cluster's, as `hbase:/x` does, is not. */
bool store_address_is_path(const char *address);

/* Opens or creates the store at `address`, and recovers it. */
MUST_CHECK int store_open(const char *address, const struct store_options *options, struct store **out,
                          struct error *err);

/* Makes everything durable and frees the store, also when that fails. No call, cursor or loader may be left.
 */
MUST_CHECK int store_close(struct store *store, struct error *err);

/* Whether every change is refused. */
bool store_is_read_only(const struct store *store);

/* What the kinds of store differ in. */
struct store_abilities {
    /* Other machines change it too, unheard by the listeners, and every read is a round trip. */
    bool is_shared;
    int64_t catalog_valid_ms; /* How long the existence or absence of a namespace or table stays true. */
    bool keeps_scratch;       /* Scratch files outlast the closing of the store. */
    bool orders_changes;      /* Listeners get changes in the order of their commits. */
    bool has_views;           /* It has store_open_view. */
    bool has_atomic_batches;  /* store_mutate_atomically takes more than one mutation. */
};

const struct store_abilities *store_abilities(const struct store *store);
const struct access *store_access(const struct store *store);

/* Refuses now what any call that needs these rights would refuse: with EACCES, or with EROFS for a change to
 * a read-only store. It never waits. */
MUST_CHECK int store_check_rights(const struct store *store, unsigned rights, struct call *call);

/* The memory that imports, scans and open files borrow from. Every loan must end before store_close. */
struct budget *store_budget(struct store *store);

/* The threads that all of the store's long scans share. */
struct thread_pool *store_scan_threads(struct store *store);

/* The clock by which versions are stamped and expire. It goes back only by `reset_clock`, or
 * when a data directory finds that it was opened under a wrong clock (engine/lsm/disk/store_clock.h). */
int64_t store_now(struct store *store);

/* A listener hears of the changes of every call that starts after it was added. One that has a `returning`
 * function may be added or removed only while no call is running. */
void store_add_listener(struct store *store, struct listener *listener);
void store_remove_listener(struct store *store, struct listener *listener);

/* ---- Reading ---- */

/* Reads whole rows. `out` gets one row for each key, in the order given; an absent one has no cells. */
MUST_CHECK int store_get(struct store *store, const char *table, const struct slice *keys, size_t count,
                         const struct selection *selection, struct arena *arena, struct rows *out,
                         struct call *call);

/* Opens a cursor on the table as it is at this moment. `scan->filter` must outlive it. */
MUST_CHECK int store_scan(struct store *store, const char *table, const struct scan *scan,
                          struct cursor **out, struct call *call);

/* Returns 1 with a batch of rows, or 0 at the end. They are borrowed until the next call on the cursor.
 * Batches start small and are bounded in size, so a wide row comes in parts. After EAGAIN or EINTR the cursor
 * goes on where it was. */
MUST_CHECK int cursor_next(struct cursor *cursor, struct rows *batch, struct call *call);

/* The next batch starts with the first row at or beyond `key`, in the scan's direction and within its range.
 */
MUST_CHECK int cursor_seek(struct cursor *cursor, struct slice key, struct call *call);

/* Opens another cursor on the same table and moment, for a second pass or for another thread. Several threads
 * may fork one cursor at once, and a fork may outlive it. */
MUST_CHECK int cursor_fork(struct cursor *cursor, const struct scan *scan, struct cursor **out,
                           struct call *call);

/* Ascending keys that cut the cursor's range into pieces worth a thread each, of roughly `piece_bytes`. */
MUST_CHECK int cursor_partition(struct cursor *cursor, size_t piece_bytes, struct arena *arena,
                                struct slice **cuts, size_t *count, struct call *call);

/* Returns 1 with columns, in any order, among which are all that the cursor can return; or 0 if only a scan
 * can tell. It may take some milliseconds. */
MUST_CHECK int cursor_columns(struct cursor *cursor, struct arena *arena, struct column **out, size_t *count,
                              struct call *call);

/* Otherwise a seek or a fork may read a later moment, and so find a row changed. */
bool cursor_keeps_moment(const struct cursor *cursor);

void cursor_close(struct cursor *cursor);

/* ---- Read views ---- */

/* Some tables as they are now, or the one table of a snapshot, under the name that it had. */
struct view_request {
    const char *const *tables;
    size_t table_count;
    const char *snapshot;
};

/* Opens a read-only store in which every get, scan and description of those tables shows one moment, however
 * much later it is made. Lists and status come from `store`. Close the view with store_close before `store`,
 * and soon, since it keeps old data alive. ENOTSUP without `has_views`. */
MUST_CHECK int store_open_view(struct store *store, const struct view_request *request, struct store **out,
                               struct call *call);

/* ---- Writing ---- */

/* Applies the mutations in order, each atomically, and stops at the first that fails. `applied`, unless NULL,
 * gets the number before that one. */
MUST_CHECK int store_mutate(struct store *store, const char *table, const struct mutation *mutations,
                            size_t count, size_t *applied, struct call *call);

/* Applies each mutation to the table of the same index, in order, and either all of them or none. More than
 * one is ENOTSUP without `has_atomic_batches`. */
MUST_CHECK int store_mutate_atomically(struct store *store, const char *const *tables,
                                       const struct mutation *mutations, size_t count, struct call *call);

/* A column or, with SCOPE_ROW, a row. */
struct place {
    const char *table;
    struct slice row;
    struct column column;
};

/* Room set aside for a write to come. Zero at first. */
struct admission {
    size_t other_cells; /* the caller's: those that the same write puts beside the one named, */
    size_t other_bytes; /* and the size of their qualifiers and values */

    size_t reserved_bytes;
    bool claimed; /* the store claimed the cell with an empty version, which the write should amend */
    int64_t claim_timestamp;
    uint64_t creation; /* the store's own note of an exclusive create that is not yet written */
};

/* Refuses now whatever would make a later write of `value_bytes` to the column fail, or else sets room aside.
 * Call it again as the value grows. With `exclusive` it fails with EEXIST if the cell exists. */
MUST_CHECK int store_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
                           struct admission *admission, struct call *call);

/* Gives the room back, once the write is done or given up. */
void store_release(struct store *store, struct admission *admission);

/* Renames a cell or a row atomically; ENOENT if there is none. It keeps its versions, or is EINVAL. Onto a
 * cell that exists, its value becomes that cell's newest version, or with `keep_target` the call is EEXIST. A
 * scratch file always gives a new version. A TTL of its own goes along in every case. Onto a row that has
 * cells it is ENOTEMPTY. */
MUST_CHECK int store_move(struct store *store, const struct place *from, const struct place *to,
                          bool keep_target, struct call *call);

/* Returns once all that was written is safe from a power cut. */
MUST_CHECK int store_sync(struct store *store, struct call *call);

/* ---- Bulk loading ---- */

struct load {
    /* The cells carry their own timestamps and expiries, and more versions of a column than its family keeps
     * are refused. Otherwise both fields are ignored, and each cell becomes its column's newest version. */
    bool timestamped;
    int64_t ttl_ms; /* for cells that are not timestamped; 0 is none */
    /* Older versions that would show again after a loaded cell has expired are deleted. */
    bool expiry_is_final;
    /* Two lines that give one version different values fail with EEXIST. Otherwise the later line wins. */
    bool refuses_conflicts;
    /* Rows that the load lacks are deleted, and cells that it would not change are not written, unless they
     * have a TTL to renew. It cannot be timestamped. */
    bool sync;
};

struct load_report {
    uint64_t rows;          /* that got any cell */
    uint64_t merged_lines;  /* had cells, and the key of an earlier such line */
    uint64_t empty_lines;   /* had no cells */
    uint64_t expired_cells; /* arrived already expired */
    uint64_t added_rows;    /* these three count only for a sync */
    uint64_t changed_rows;
    uint64_t removed_rows;
};

MUST_CHECK int store_load(struct store *store, const char *table, const struct load *load,
                          struct loader **out, struct call *call);

/* Takes rows, and the cells in them, in any order, and a key any number of times. Memory stays within the
 * store's budget. A bad row may be reported by a later call, which then names its `line`; lines must not go
 * down. After a failure the loader can only be closed. */
MUST_CHECK int loader_add_line(struct loader *loader, const struct row *row, uint64_t line,
                               struct call *call);

/* Like loader_add_line, with each row on the next line. */
MUST_CHECK int loader_add(struct loader *loader, const struct row *row, struct call *call);

/* Names the columns that a sync deletes from those of its rows that lack them. They must be in the order of a
 * row, and are borrowed until the commit. Call it once, and before the rows if it can be: that is faster. */
void loader_set_synced_columns(struct loader *loader, const struct column *columns, size_t count);

/* Makes all of it visible and durable, in one step where the store can. */
MUST_CHECK int loader_commit(struct loader *loader, struct load_report *report, struct call *call);

/* Without a commit, nothing was changed. */
void loader_close(struct loader *loader);

/* ---- The catalog. Lists are ordered by name, and regions by key. ---- */

struct namespace_info {
    const char *name;
    struct settings settings;
};

struct table_info {
    struct table_schema schema;
    bool enabled;
    int64_t created_at; /* 0 if unknown */
    int64_t changed_at; /* Its last change was no later than this. 0 if unknown. */
    int64_t valid_ms;   /* as in struct rows */
};

struct region_info {
    const char *name; /* unique in the store; requests name a region by it */
    uint64_t id;
    struct key_range range;
    uint64_t files;
    uint64_t file_bytes;
    uint64_t memstore_bytes;
    const char *server;
};

struct snapshot_info {
    const char *name;
    const char *table;
    int64_t created_at;
};

MUST_CHECK int store_namespaces(struct store *store, struct arena *arena, struct namespace_info **out,
                                size_t *count, struct call *call);

/* The full names of a namespace's tables, or with NULL of all. */
MUST_CHECK int store_tables(struct store *store, const char *namespace, struct arena *arena,
                            const char ***out, size_t *count, struct call *call);

MUST_CHECK int store_describe(struct store *store, const char *table, struct arena *arena,
                              struct table_info *out, struct call *call);

/* A cluster shows a schema only to those who may change it. Others get one that is `hidden`, not EACCES. */
MUST_CHECK int store_describe_if_shown(struct store *store, const char *table, struct arena *arena,
                                       struct table_info *out, struct call *call);

/* For a caller that has no use for the schema, which may be `hidden`. It needs no master. */
MUST_CHECK int store_find_table(struct store *store, const char *table, struct arena *arena,
                                struct table_info *out, struct call *call);

MUST_CHECK int store_regions(struct store *store, const char *table, struct arena *arena,
                             struct region_info **out, size_t *count, struct call *call);
MUST_CHECK int store_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out,
                               size_t *count, struct call *call);

/* ---- Administration ---- */

/* Each comment lists the fields used; those in brackets may be left zero. */
enum admin_verb {
    ADMIN_CREATE_NAMESPACE, /* name [settings] */
    ADMIN_ALTER_NAMESPACE,  /* name settings (all that it is to have) */
    ADMIN_DROP_NAMESPACE,   /* name; ENOTEMPTY while it has tables */
    ADMIN_CREATE_TABLE,     /* table schema [keys: where to split it, in any order] */
    ADMIN_ALTER_TABLE,      /* table edit [context] */
    ADMIN_ENABLE_TABLE,     /* table; harmless if repeated */
    ADMIN_DISABLE_TABLE,    /* table; harmless if repeated */
    ADMIN_DROP_TABLE,       /* table; it must be disabled */
    ADMIN_DROP_EMPTY_TABLE, /* table; ENOTEMPTY if it has a cell or a scratch file */
    ADMIN_RENAME_TABLE,     /* table name (the new full name); replaces an empty table, else ENOTEMPTY */
    ADMIN_TRUNCATE_TABLE,   /* table [keep_splits]; leaves it enabled */
    ADMIN_FLUSH,            /* table [region] [family] */
    ADMIN_COMPACT,          /* table [region] [family] */
    ADMIN_MAJOR_COMPACT,    /* table [region] [family] */
    ADMIN_SPLIT,            /* table [region] [keys: one]; without a key, each region at its middle */
    ADMIN_MERGE,            /* table region name (the other region, a neighbour) */
    ADMIN_SNAPSHOT,         /* table name */
    ADMIN_CLONE_SNAPSHOT,   /* name table (the new one) */
    ADMIN_RESTORE_SNAPSHOT, /* name; its table must be disabled or gone */
    ADMIN_DELETE_SNAPSHOT,  /* name */
    ADMIN_BALANCE,          /* nothing */
    ADMIN_MOVE_REGION,      /* table region [name: the server] */
    ADMIN_UPKEEP,           /* nothing; does all the flushing, compacting and splitting that is due */
};

struct admin {
    enum admin_verb verb;
    const char *table;
    const char *name;
    const char *region;
    struct slice family;
    const struct slice *keys;
    size_t key_count;
    bool keep_splits;
    const struct settings *settings;
    const struct table_schema *schema;
    /* Changes a copy of the present schema, so that alters made at once lose nothing. It must not call the
     * store. */
    int (*edit)(void *context, struct table_schema *schema, struct arena *arena, struct error *err);
    void *context;
};

/* Returns once the work has really finished. */
MUST_CHECK int store_administer(struct store *store, const struct admin *request, struct call *call);

/* ---- Backups ---- */

struct backup_report {
    uint64_t copied_files;
    uint64_t copied_bytes;
    uint64_t kept_files; /* that the earlier backup had already */
    uint64_t kept_bytes;
};

/* Makes `path` a data directory that durably holds the store as it is at one moment of the call. It must be
 * missing, empty, or an earlier backup of this store, which stays whole until it is replaced in one step. */
MUST_CHECK int store_backup(struct store *store, const char *path, struct backup_report *report,
                            struct call *call);

/* Refuses a cluster's address, for work on a store's files, and names the tools that do it there. */
MUST_CHECK int store_address_check_local(const char *address, struct error *err);

/* ---- Status ---- */

struct metric {
    const char
        *name; /* lower case with underscores, ending in its unit; one that only grows ends in _total */
    const char *help;
    double value;
};

/* A flush, compaction or the like that is running. */
struct task_info {
    const char *kind;
    const char *table;
    int64_t started_at;
};

struct server_info {
    const char *name;
    uint64_t regions;
    bool live;
};

struct store_status {
    const char *address;
    const char *id; /* of the data directory or cluster */
    const char *version;
    const char *failure; /* why it no longer takes writes, or NULL */
    struct metric *metrics;
    size_t metric_count;
    struct task_info *tasks;
    size_t task_count;
    struct server_info *servers;
    size_t server_count;
};

MUST_CHECK int store_status(struct store *store, struct arena *arena, struct store_status *out,
                            struct call *call);

/* Adds the name of the user as whom the store connects to a cluster, and nothing for a data directory.
 * Returns 1 if Kerberos vouches for that name, and otherwise 0. */
MUST_CHECK int store_user(struct store *store, struct buffer *name, struct call *call);

/* The disk under the store. */
MUST_CHECK int store_space(struct store *store, struct statvfs *out, struct call *call);
