/* Tables and families with their settings. A schema lives in an arena, which each change is given. */
#pragma once

#include "engine/model/row.h"

/* A setting as text, spelt as HBase stores it: VERSIONS => 3, TTL => 86400. */
struct setting {
    const char *name;
    const char *value;
};

/* Those that were given, ordered by name. They are all that a store has to keep: the typed fields beside them
 * follow from them, and hold the default where none was given. */
struct settings {
    struct setting *items;
    size_t count;
};

/* The embedded store keeps these numbers in its files. Another of HBase's codecs is stored as snappy. */
enum compression {
    COMPRESSION_NONE,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
};

enum bloom_kind {
    BLOOM_NONE,
    BLOOM_ROW,
    BLOOM_ROWCOL,
};

struct family_schema {
    struct slice name; /* a NUL follows it */
    struct settings settings;

    uint32_t versions;
    uint32_t min_versions;
    int64_t ttl_ms; /* or NEVER */
    enum compression compression;
    enum bloom_kind bloom;
    uint32_t block_bytes; /* 4 KiB by default */
    bool block_cache;
    bool in_memory;

    /* Only the client of a cluster sets these. */
    bool keeps_deleted;        /* KEEP_DELETED_CELLS: deleted versions count towards VERSIONS */
    bool new_version_behavior; /* NEW_VERSION_BEHAVIOR: a delete marker hides only earlier writes */
    bool mob;                  /* IS_MOB: a flush replaces large values by references to other files */
};

struct table_schema {
    struct family_schema *families; /* ordered by name */
    size_t family_count;
    struct settings settings; /* CONFIGURATION and METADATA are flattened into it */

    uint64_t max_file_bytes; /* MAX_FILESIZE: a region splits when a family outgrows it; 1 GiB by default */
    uint64_t flush_bytes;    /* MEMSTORE_FLUSHSIZE; 128 MiB by default */
    int64_t major_period_ms; /* hbase.hregion.majorcompaction; 7 days by default, and 0 is on request only */
    uint32_t compaction_min; /* hbase.hstore.compaction.min; 3 by default */
    bool fsync;              /* DURABILITY is FSYNC_WAL */
    bool read_only;
    bool compaction_enabled;
    bool split_enabled;
    bool hidden; /* A cluster does not show the schema to this user, so no family is known. */
};

/* No families, and default settings. */
void schema_init(struct table_schema *schema);
MUST_CHECK int schema_copy(struct table_schema *to, const struct table_schema *from, struct arena *arena,
                           struct error *err);

/* Checks what no single setting shows: there is a family, and MIN_VERSIONS is at most VERSIONS. */
MUST_CHECK int schema_check(const struct table_schema *schema, struct error *err);

/* NULL if there is none. The pointer lasts until a family is added or removed. */
struct family_schema *schema_family(const struct table_schema *schema, struct slice name);

/* Finds the family, or adds it with default settings. */
MUST_CHECK int schema_add_family(struct table_schema *schema, struct slice name, struct arena *arena,
                                 struct family_schema **family, struct error *err);

/* `table` is for the message if there is no such family. */
MUST_CHECK int schema_remove_family(struct table_schema *schema, const char *table, struct slice name,
                                    struct error *err);

/* Describes the refusal of an unknown family, naming those that exist: EINVAL, REASON_NO_FAMILY. */
int schema_no_family(const struct table_schema *schema, const char *table, struct slice name,
                     struct error *err);

/* Takes a setting that a store has kept, whatever its name, and updates the typed fields. */
MUST_CHECK int family_restore_setting(struct family_schema *family, struct slice name, struct slice value,
                                      struct arena *arena, struct error *err);
MUST_CHECK int schema_restore_setting(struct table_schema *schema, struct slice name, struct slice value,
                                      struct arena *arena, struct error *err);

/* NULL if it was not given. */
const char *settings_get(const struct settings *settings, const char *name);
MUST_CHECK int settings_put(struct settings *settings, struct slice name, struct slice value,
                            struct arena *arena, struct error *err);

/* Returns false if there is no such setting. */
bool settings_remove(struct settings *settings, struct slice name);
