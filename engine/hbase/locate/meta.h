/* What hbase:meta says of tables and their regions. */
#pragma once

#include "engine/hbase/state/cluster.h"
#include "engine/model/selection.h"

struct region {
    struct slice name; /* TABLE,START,ID.HASH. */
    uint64_t id;
    struct key_range range;
    struct server server; /* port 0 if it has none */
};

/* Which region a key stands for. */
enum side {
    SIDE_AT,     /* the one that holds it */
    SIDE_BEFORE, /* the one that holds the keys just before it; for the empty key, the last */
};

/* The longest row key that can be looked up in the table. Lookups take one byte more, for a bound. */
size_t meta_key_max(const char *table);

bool region_covers(const struct region *region, struct slice key, enum side side);

/* The hash, by which people and the master name a region. */
struct slice region_short_name(const struct region *region);

/* SETBACK_MOVED if no such region is served now, or the table does not exist. */
MUST_CHECK int meta_find(struct job *job, const char *table, struct slice key, enum side side,
                         struct arena *arena, struct region *out);

/* All of the table's regions in order, as of a moment when they left no gap. */
MUST_CHECK int meta_list(struct job *job, const char *table, struct arena *arena, struct region **out,
                         size_t *count);

/* ENOENT if there is no such table. */
MUST_CHECK int meta_state(struct job *job, const char *table, bool *enabled);
