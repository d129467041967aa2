/* Looks up tables and their regions in hbase:meta. */
#pragma once

#include "engine/hbase/state/cluster.h"
#include "engine/model/selection.h"

struct region_location {
    struct slice name; /* The form is "TABLE,START,ID.HASH.". */
    uint64_t id;
    struct key_range range;
    struct server_address server; /* The port is 0 if no server has the region. */
};

/* This says which region a lookup of a key should find. */
enum key_side {
    SIDE_AT,     /* Find the region that holds the key. */
    SIDE_BEFORE, /* Find the region of the keys just before the key. Empty means the last region. */
};

/* Returns the length of the longest row key that can be looked up. A scan's bound may be one byte longer. */
size_t meta_key_max(const char *table);

bool region_covers(const struct region_location *region, struct slice key, enum key_side side);

/* Returns the hash in the region's name, by which users and the master refer to it. */
struct slice region_short_name(const struct region_location *region);

/* Fails with RETRY_ELSEWHERE if no server has such a region now, or if the table does not exist. */
MUST_CHECK int meta_find(struct rpc_context *rpc, const char *table, struct slice key, enum key_side side,
                         struct arena *arena, struct region_location *out);

/* Lists the table's regions in order. It retries until they cover all keys without a gap. */
MUST_CHECK int meta_list(struct rpc_context *rpc, const char *table, struct arena *arena,
                         struct region_location **out, size_t *count);

/* Finds out whether the table is enabled. Fails with ENOENT if there is no such table. */
MUST_CHECK int meta_state(struct rpc_context *rpc, const char *table, bool *enabled);
