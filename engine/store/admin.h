/* The calls that list and change a store's namespaces, tables, regions and snapshots, and that back it up.
 * They are part of store.h, whose rules apply. */
#pragma once

#include "engine/base/call.h"
#include "engine/model/schema.h"
#include "engine/model/selection.h"

struct store;

/* ---- The catalog. Lists are ordered by name, and regions by key. ---- */

struct namespace_info {
    const char *name;
    struct settings settings;
};

struct table_info {
    struct table_schema schema;
    bool enabled;
    int64_t created_at; /* It is 0 if unknown. */
    int64_t changed_at; /* The table's last change was no later than this. It is 0 if unknown. */
    int64_t valid_ms;   /* It has the same meaning as in struct rows. */
};

struct region_info {
    const char *name; /* The name is unique in the store. Requests use it. */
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

/* Lists the full names of a namespace's tables, or of all tables if `namespace` is NULL. */
MUST_CHECK int store_tables(struct store *store, const char *namespace, struct arena *arena,
                            const char ***out, size_t *count, struct call *call);

MUST_CHECK int store_describe(struct store *store, const char *table, struct arena *arena,
                              struct table_info *out, struct call *call);

/* Like store_describe, but gives a `hidden` schema in place of EACCES. A cluster shows a schema only to users
 * who may change it. */
MUST_CHECK int store_describe_if_shown(struct store *store, const char *table, struct arena *arena,
                                       struct table_info *out, struct call *call);

/* Like store_describe, for a caller that does not need the schema, which may be `hidden`. On a cluster it
 * works without the master. */
MUST_CHECK int store_find_table(struct store *store, const char *table, struct arena *arena,
                                struct table_info *out, struct call *call);

MUST_CHECK int store_regions(struct store *store, const char *table, struct arena *arena,
                             struct region_info **out, size_t *count, struct call *call);
MUST_CHECK int store_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out,
                               size_t *count, struct call *call);

/* Finds a region by its whole name, or by the hash that ends its name on a cluster. It sets `request->table`
 * and `request->region`, or fails with REASON_NO_REGION. */
struct admin;
MUST_CHECK int store_find_region(struct store *store, struct slice name, struct arena *arena,
                                 struct admin *request, struct call *call);

/* ---- Administration ---- */

/* Each comment lists the fields of struct admin that the verb uses. Those in brackets may be left zero. */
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
    ADMIN_BACKGROUND_WORK,  /* nothing; does all the flushing, compacting and splitting that is due */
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
    /* Edits a copy of the current schema, so that concurrent alters do not undo each other. It must not call
     * the store. */
    int (*edit)(void *context, struct table_schema *schema, struct arena *arena, struct error *err);
    void *context;
};

/* Carries out the request, and returns only when the work has finished. */
MUST_CHECK int store_administer(struct store *store, const struct admin *request, struct call *call);

/* ---- Backups ---- */

struct backup_report {
    uint64_t copied_files;
    uint64_t copied_bytes;
    uint64_t kept_files; /* Files that the earlier backup already had. */
    uint64_t kept_bytes;
};

/* Makes `path` a data directory that durably holds the store as it is at one moment of the call. It must be
 * missing, empty, or an earlier backup of this store, which stays whole until it is replaced in one step. */
MUST_CHECK int store_backup(struct store *store, const char *path, struct backup_report *report,
                            struct call *call);
