#include "engine/hbase/locate/region_cache.h"

#include <stdlib.h>

#include "engine/hbase/locate/master_and_meta.h"
#include "engine/hbase/rpc/connection.h"

/* The cache holds these entries sorted by table and then by key. No two overlap. */
struct known_region {
    const char *table;
    struct region_location region;
    uint8_t *bytes; /* One allocation that holds the table's name and the region's name and keys. */
};

static struct known_region *known_regions(struct cluster *cluster, size_t *count)
{
    *count = BUFFER_COUNT(&cluster->regions.entries, struct known_region);
    return BUFFER_ITEMS(&cluster->regions.entries, struct known_region);
}

/* Returns the number of entries that start at or before the key (strictly before, for SIDE_BEFORE). */
static size_t rank_locked(struct cluster *cluster, const char *table, struct slice key, enum key_side side)
{
    size_t low = 0;
    size_t high;
    const struct known_region *known = known_regions(cluster, &high);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        int order = strcmp(known[middle].table, table);
        if (order == 0)
            order = side == SIDE_BEFORE && key.len == 0
                        ? -1
                        : slice_compare(known[middle].region.range.start, key);
        if (order < 0 || (order == 0 && side == SIDE_AT))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct known_region *find_locked(struct cluster *cluster, const char *table, struct slice key,
                                        enum key_side side)
{
    const size_t rank = rank_locked(cluster, table, key, side);
    struct known_region *known =
        rank > 0 ? &BUFFER_ITEMS(&cluster->regions.entries, struct known_region)[rank - 1] : NULL;
    const bool covers = known && strcmp(known->table, table) == 0 && region_covers(&known->region, key, side);
    return covers ? known : NULL;
}

/* Drops the entries that overlap the range, in one table or, if `table` is NULL, in all. */
static void forget_locked(struct cluster *cluster, const char *table, struct key_range range)
{
    size_t count;
    size_t kept = 0;
    struct known_region *known = known_regions(cluster, &count);
    for (size_t i = 0; i < count; i++) {
        if ((!table || strcmp(known[i].table, table) == 0) &&
            !key_range_is_empty(key_range_intersect(known[i].region.range, range)))
            free(known[i].bytes);
        else
            known[kept++] = known[i];
    }
    cluster->regions.entries.len = kept * sizeof *known;
}

void region_cache_forget(struct cluster *cluster, const char *table)
{
    pthread_mutex_lock(&cluster->regions.mutex);
    forget_locked(cluster, table, (struct key_range){0});
    pthread_mutex_unlock(&cluster->regions.mutex);
}

static struct slice place(uint8_t **to, struct slice bytes)
{
    const struct slice copy = slice_at(*to, bytes.len);
    *to = slice_write(*to, bytes);
    return copy;
}

/* Caches the region. Running out of memory is ignored, since the region can be looked up again. */
static void remember(struct cluster *cluster, const char *table, const struct region_location *region)
{
    const struct slice table_text = slice_at(table, strlen(table) + 1);
    uint8_t *to =
        malloc(table_text.len + region->name.len + region->range.start.len + region->range.stop.len);
    if (!to)
        return;
    struct known_region fresh = {.region = *region, .bytes = to};
    fresh.table = (const char *)place(&to, table_text).data;
    fresh.region.name = place(&to, region->name);
    fresh.region.range.start = place(&to, region->range.start);
    fresh.region.range.stop = place(&to, region->range.stop);

    pthread_mutex_lock(&cluster->regions.mutex);
    forget_locked(cluster, table, region->range);
    const size_t rank = rank_locked(cluster, table, region->range.start, SIDE_AT);
    cluster->regions.entries.failed = false;
    if (buffer_push(&cluster->regions.entries, sizeof fresh)) {
        size_t count;
        struct known_region *known = known_regions(cluster, &count);
        memmove(&known[rank + 1], &known[rank], (count - 1 - rank) * sizeof fresh);
        known[rank] = fresh;
    } else {
        free(fresh.bytes);
    }
    pthread_mutex_unlock(&cluster->regions.mutex);
}

int region_find(struct rpc_context *rpc, const char *table, struct slice key, enum key_side side,
                struct arena *arena, struct region_location *out)
{
    struct cluster *cluster = rpc->cluster;
    pthread_mutex_lock(&cluster->regions.mutex);
    const struct known_region *known = find_locked(cluster, table, key, side);
    if (known)
        *out = (struct region_location){arena_copy(arena, known->region.name), known->region.id,
                                        key_range_copy(known->region.range, arena), known->region.server};
    pthread_mutex_unlock(&cluster->regions.mutex);
    if (known)
        return arena_check(arena, rpc->err);

    const bool maybe_applied = rpc->maybe_applied; /* A failed lookup must not alter this flag. */
    const int rc = meta_find(rpc, table, key, side, arena, out);
    rpc->maybe_applied = maybe_applied;
    if (rc == 0 && strcmp(table, META_TABLE) != 0)
        remember(cluster, table, out);
    return rc;
}

int table_check_enabled(struct rpc_context *rpc, const char *table)
{
    bool enabled;
    const int rc = meta_state(rpc, table, &enabled);
    return rc < 0 ? rc : table_state_check(table, enabled, false, rpc->err);
}

bool region_should_retry(struct rpc_context *rpc, const char *table, struct slice key, enum key_side side,
                         int *rc)
{
    if (*rc != RETRY_ELSEWHERE)
        return rpc_should_retry(rpc, rc);
    struct cluster *cluster = rpc->cluster;
    pthread_mutex_lock(&cluster->regions.mutex);
    const struct known_region *known = find_locked(cluster, table, key, side);
    if (known) {
        struct arena arena = {0};
        forget_locked(cluster, table, key_range_copy(known->region.range, &arena));
        arena_free(&arena);
    }
    pthread_mutex_unlock(&cluster->regions.mutex);
    if (strcmp(table, META_TABLE) == 0)
        role_forget_server(cluster, ROLE_META);

    const struct error cause = *rpc->err;
    const bool maybe_applied = rpc->maybe_applied;
    const int state = table_check_enabled(rpc, table);
    rpc->maybe_applied = maybe_applied;
    if (state < 0)
        *rc = state;
    else
        *rpc->err = cause;
    return rpc_should_retry(rpc, rc);
}

int region_call(struct rpc_context *rpc, const char *table, struct slice key,
                const struct rpc_request *request, struct region_location *region, Pb__RegionName *name,
                struct arena *arena, struct rpc_reply *reply)
{
    int rc;
    do {
        rc = region_find(rpc, table, key, SIDE_AT, arena, region);
        if (rc == 0) {
            *name = wire_region_name(region->name);
            rc = server_call(rpc, &region->server, request, arena, reply);
        }
    } while (region_should_retry(rpc, table, key, SIDE_AT, &rc));
    return rc;
}
