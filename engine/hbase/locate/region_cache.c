#include "engine/hbase/locate/region_cache.h"

#include <stdlib.h>

#include "engine/hbase/locate/master_and_meta.h"
#include "engine/hbase/rpc/connection.h"

/* `cluster->regions.entries` holds these, by table and then by key. None overlap. */
struct known_region {
    const char *table;
    struct region region;
    uint8_t *bytes; /* holds all that the fields above point to */
};

static struct known_region *known_regions(struct cluster *cluster, size_t *count)
{
    *count = BUFFER_COUNT(&cluster->regions.entries, struct known_region);
    return BUFFER_ITEMS(&cluster->regions.entries, struct known_region);
}

/* How many known regions start early enough to cover the key. */
static size_t rank_locked(struct cluster *cluster, const char *table, struct slice key, enum side side)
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
                                        enum side side)
{
    const size_t rank = rank_locked(cluster, table, key, side);
    struct known_region *known =
        rank > 0 ? &BUFFER_ITEMS(&cluster->regions.entries, struct known_region)[rank - 1] : NULL;
    const bool covers = known && strcmp(known->table, table) == 0 && region_covers(&known->region, key, side);
    return covers ? known : NULL;
}

/* Drops what overlaps the range in one table, or with NULL in all. */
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

void regions_forget(struct cluster *cluster, const char *table)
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

/* Without memory, it is just looked up again. */
static void remember(struct cluster *cluster, const char *table, const struct region *region)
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

int region_find(struct job *job, const char *table, struct slice key, enum side side, struct arena *arena,
                struct region *out)
{
    struct cluster *cluster = job->cluster;
    pthread_mutex_lock(&cluster->regions.mutex);
    const struct known_region *known = find_locked(cluster, table, key, side);
    if (known)
        *out = (struct region){arena_copy(arena, known->region.name), known->region.id,
                               key_range_copy(known->region.range, arena), known->region.server};
    pthread_mutex_unlock(&cluster->regions.mutex);
    if (known)
        return arena_check(arena, job->err);

    const bool in_doubt = job->in_doubt; /* a lookup changes nothing */
    const int rc = meta_find(job, table, key, side, arena, out);
    job->in_doubt = in_doubt;
    if (rc == 0 && strcmp(table, META_TABLE) != 0)
        remember(cluster, table, out);
    return rc;
}

int table_check_enabled(struct job *job, const char *table)
{
    bool enabled;
    const int rc = meta_state(job, table, &enabled);
    if (rc == 0 && !enabled)
        return error_because(job->err, -EBUSY, REASON_DISABLED, "Table %s is disabled!",
                             table_shown_name(table));
    return rc;
}

bool region_retries(struct job *job, const char *table, struct slice key, enum side side, int *rc)
{
    if (*rc != SETBACK_MOVED)
        return job_retries(job, rc);
    struct cluster *cluster = job->cluster;
    pthread_mutex_lock(&cluster->regions.mutex);
    const struct known_region *known = find_locked(cluster, table, key, side);
    if (known) {
        struct arena arena = {0};
        forget_locked(cluster, table, key_range_copy(known->region.range, &arena));
        arena_free(&arena);
    }
    pthread_mutex_unlock(&cluster->regions.mutex);
    if (strcmp(table, META_TABLE) == 0)
        landmark_forget(cluster, LANDMARK_META);

    const struct error cause = *job->err;
    const bool in_doubt = job->in_doubt;
    const int state = table_check_enabled(job, table);
    job->in_doubt = in_doubt;
    if (state < 0)
        *rc = state;
    else
        *job->err = cause;
    return job_retries(job, rc);
}

int region_call(struct job *job, const char *table, struct slice key, const struct request *request,
                struct region *region, Pb__RegionName *name, struct arena *arena, struct reply *reply)
{
    int rc;
    do {
        rc = region_find(job, table, key, SIDE_AT, arena, region);
        if (rc == 0) {
            *name = wire_region_name(region->name);
            rc = server_call(job, &region->server, request, arena, reply);
        }
    } while (region_retries(job, table, key, SIDE_AT, &rc));
    return rc;
}
