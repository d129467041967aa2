/* A table at one moment: its schema, its memstores, and its regions with their runs.
 *
 * A table is changed by editing a copy and sealing it; once sealed it never changes, and any thread may read
 * it. Memstores belong to the whole table, so a split or merge only deals out runs. */
#pragma once

#include "engine/lsm/file/run.h"
#include "engine/lsm/memstore/gaps.h"
#include "engine/lsm/memstore/memstore.h"

struct family {
    uint64_t id; /* never reused, so the log records of a dropped family find nothing to apply to */
    const struct family_schema *schema;
    struct memstore *active; /* NULL in a snapshot */
    struct memstore *frozen; /* being flushed, or NULL */
    struct gaps *gaps;       /* it has them if it has memstores */
    uint64_t gap_generation; /* whoever may bring cells into a gap, other than by a put, raises it */

    /* While an alter rewrites it, its TTL stands still at this time: what expired meanwhile could come back
     * with the new schema. Otherwise 0. */
    int64_t ttl_stopped_at;

    /* Of its runs, once sealed. */
    int64_t files_newest;
    bool files_expiring;
};

struct region {
    uint64_t id;
    struct key_range range;
    struct run *runs; /* of all families, oldest first; sealing drops those without a file */
    size_t run_count;
};

struct table {
    uint64_t id; /* a truncated or restored table is a new one */
    const char *name;
    const char *snapshot; /* its name, if this is a snapshot of the table */
    int64_t created_at;
    bool enabled;
    uint64_t flushed_sequence; /* the log records up to this one are in its files */
    struct table_schema schema;
    struct family *families; /* ordered by name, the scratch family included */
    size_t family_count;
    struct region *regions; /* ordered by key, and covering all keys */
    size_t region_count;

    bool sealed; /* only then does it hold references to its runs' files */
    struct arena arena;
    char cache_line_padding[64];
    atomic_uint references;
};

/* Both give an unsealed table with one reference, or NULL without memory. */
struct table *table_new(void);
struct table *table_copy(const struct table *table);
void table_seal(struct table *table);
void table_ref(struct table *table);
void table_unref(struct table *table);

/* Gives the table the families of its schema. Each continues its namesake in `before`, with the same id and
 * memstores; any other has the id 0 and none. Sealing drops the runs of a family that is gone. */
MUST_CHECK int table_set_families(struct table *table, const struct table *before, struct error *err);

void table_drop_memstores(struct table *table);

/* Adds the run as the newest, to each region in which it has rows. */
MUST_CHECK int table_add_run(struct table *table, const struct run *run, struct error *err);

/* NULL if there is none. */
struct family *table_family(const struct table *table, struct slice name);
struct family *table_family_by_id(const struct table *table, uint64_t id);

MUST_CHECK int table_need_family(const struct table *table, struct slice name, struct family **family,
                                 struct error *err);
MUST_CHECK int table_check_readable(const struct table *table, struct error *err);
MUST_CHECK int table_check_writable(const struct table *table, struct error *err);

struct region *table_region_of(const struct table *table, struct slice key);

/* In its active memstores. */
size_t table_active_bytes(const struct table *table);

/* The first log record that its memstores hold, or UINT64_MAX. */
uint64_t table_first_sequence(const struct table *table);

static inline int64_t family_ttl_time(const struct family *family, int64_t now)
{
    return family->ttl_stopped_at == 0 ? now : MIN(now, family->ttl_stopped_at);
}

static inline bool family_is_scratch(const struct family *family)
{
    return family->schema->name.data[0] == SCRATCH_FAMILY[0];
}

/* Of one family in one region. */
struct store_size {
    size_t runs;
    uint64_t bytes;
    uint64_t file_bytes; /* of the whole files that the runs lie in */
    const struct run *largest;
};

struct store_size region_store_size(const struct region *region, uint64_t family_id);

/* Returns true if an older run of the same family covers some of its keys. */
bool region_run_overlaps_older(const struct region *region, const struct run *run);

/* As users name it. */
struct region_name {
    char text[24];
};

struct region_name region_name(const struct region *region);
