#include "engine/lsm/background/split.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/lsm/state/task.h"

int regions_create(struct lsm *lsm, struct table *table, const struct slice *keys, size_t count,
                   struct error *err)
{
    struct slice *starts = ARENA_NEW(&table->arena, struct slice, count + 2);
    struct region *regions = ARENA_NEW(&table->arena, struct region, count + 1);
    struct run *no_runs = ARENA_NEW(&table->arena, struct run, 0);
    if (!starts || !regions)
        return error_no_memory(err);
    for (size_t i = 0; i < count; i++)
        starts[i + 1] = arena_copy(&table->arena, keys[i]);
    if (table->arena.failed)
        return error_no_memory(err);
    qsort(starts + 1, count, sizeof *starts, slice_order);
    for (size_t i = 0; i <= count; i++) {
        if (i > 0 && slice_equal(starts[i], starts[i - 1]))
            return error_set(err, -EINVAL, "the split key '%s' is given twice", SHOWN(starts[i]));
        regions[i] =
            (struct region){.id = lsm_new_id(lsm), .range = {starts[i], starts[i + 1]}, .runs = no_runs};
    }
    table->regions = regions;
    table->region_count = count + 1;
    return 0;
}

int region_by_name(const struct table *table, const char *name, struct region **region, struct error *err)
{
    for (*region = table->regions; *region < table->regions + table->region_count; ++*region)
        if (strcmp(region_name(*region).text, name) == 0)
            return 0;
    return error_because(err, -ENOENT, REASON_NO_REGION, "table %s has no region %s",
                         table_shown_name(table->name), SHOWN(slice_of(name)));
}

/* ---- Splitting ---- */

static int make_part(struct lsm *lsm, const struct region *whole, struct key_range range, struct arena *arena,
                     struct region *part, struct error *err)
{
    *part = (struct region){lsm_new_id(lsm), range, ARENA_NEW(arena, struct run, whole->run_count), 0};
    int rc = arena_check(arena, err);
    for (size_t i = 0; rc >= 0 && i < whole->run_count; i++) {
        rc = run_clip(&whole->runs[i], range, NULL, arena, &part->runs[part->run_count], err);
        part->run_count += rc > 0;
    }
    return MIN(rc, 0);
}

/* Says where to split a region. Returns 1 with a key in the arena, or 0 to leave the region whole. */
typedef int split_point_fn(const struct table *table, const struct region *region, const void *context,
                           struct arena *arena, struct slice *key, struct error *err);

/* Splits the table's regions where `point` says. Returns COMMIT_NOTHING if no region is split. */
static int split_where(struct lsm *lsm, struct catalog *edited, struct table *table, split_point_fn *point,
                       const void *context, struct error *err)
{
    int rc = catalog_edit(edited, &table, err);
    if (rc < 0)
        return rc;
    struct region *regions = ARENA_NEW(&table->arena, struct region, 2 * table->region_count);
    if (!regions)
        return error_no_memory(err);
    size_t count = 0;
    for (const struct region *region = table->regions; region < table->regions + table->region_count;
         region++) {
        struct slice key = {0};
        const int found = point(table, region, context, &table->arena, &key, err);
        rc = found;
        if (found == 0)
            regions[count++] = *region;
        if (found > 0)
            rc = make_part(lsm, region, (struct key_range){region->range.start, key}, &table->arena,
                           &regions[count++], err);
        if (found > 0 && rc == 0)
            rc = make_part(lsm, region, (struct key_range){key, region->range.stop}, &table->arena,
                           &regions[count++], err);
        if (rc < 0)
            return rc;
    }
    const size_t splits = count - table->region_count;
    atomic_fetch_add(&lsm->counters.splits, splits);
    table->regions = regions;
    table->region_count = count;
    return splits > 0 ? 0 : COMMIT_NOTHING;
}

static struct store_size largest_store(const struct table *table, const struct region *region)
{
    struct store_size largest = {0};
    for (size_t i = 0; i < table->family_count; i++) {
        const struct store_size size = region_store_size(region, table->families[i].id);
        if (size.bytes > largest.bytes)
            largest = size;
    }
    return largest;
}

/* Sets `key` to the median of the runs' middle keys, weighted by the runs' sizes. The middle of the largest
 * run would not do: runs written in key order lie side by side, so it could be near one end of the region. */
static int middle_of(const struct table *table, const struct region *region, struct arena *arena,
                     struct slice *key, struct error *err)
{
    const struct store_size store = largest_store(table, region);
    struct slice *middles = ARENA_NEW(arena, struct slice, region->run_count);
    if (!middles)
        return error_no_memory(err);
    struct slice first_row = store.largest ? store.largest->range.start : slice_of("");
    for (size_t i = 0; store.largest && i < region->run_count; i++) {
        const struct run *run = &region->runs[i];
        if (run->family_id != store.largest->family_id)
            continue;
        const int rc = run_middle(run, arena, &middles[i], err);
        if (rc < 0)
            return rc;
        if (rc == 0)
            middles[i] = run->range.start;
        if (slice_compare(run->range.start, first_row) < 0)
            first_row = run->range.start;
    }
    double least_imbalance = 0;
    for (size_t i = 0; i < region->run_count; i++) {
        double imbalance = 0;
        for (size_t j = 0; j < region->run_count; j++) {
            const int order = slice_compare(middles[j], middles[i]);
            if (middles[j].len > 0 && order != 0)
                imbalance += order < 0 ? -(double)region->runs[j].bytes : (double)region->runs[j].bytes;
        }
        if (slice_compare(middles[i], first_row) > 0 &&
            (key->len == 0 || fabs(imbalance) < least_imbalance)) {
            *key = middles[i];
            least_imbalance = fabs(imbalance);
        }
    }
    return key->len > 0;
}

static bool is_too_large(const struct table *table, const struct region *region)
{
    return largest_store(table, region).bytes > table->schema.max_file_bytes;
}

static int point_if_large(const struct table *table, const struct region *region, UNUSED const void *context,
                          struct arena *arena, struct slice *key, struct error *err)
{
    return is_too_large(table, region) ? middle_of(table, region, arena, key, err) : 0;
}

static int split_large(struct lsm *lsm, struct catalog *edited, const void *table_id, struct error *err)
{
    return split_where(lsm, edited, catalog_table_by_id(edited, *(const uint64_t *)table_id), point_if_large,
                       NULL, err);
}

bool regions_are_due_to_split(const struct table *table)
{
    for (size_t i = 0; table->schema.split_enabled && i < table->region_count; i++)
        if (is_too_large(table, &table->regions[i]))
            return true;
    return false;
}

int regions_split_large(struct lsm *lsm, uint64_t table_id, struct error *err)
{
    struct table *before = lsm_hold_table_by_id(lsm, table_id);
    int rc = 0;
    if (before && regions_are_due_to_split(before)) {
        struct task task;
        task_begin(lsm, &task, "split", before->name);
        rc = lsm_commit(lsm, split_large, &table_id, err);
        task_end(lsm, &task);
        struct table *after = lsm_hold_table_by_id(lsm, table_id);
        if (rc == 0)
            rc = after->region_count > before->region_count;
        table_unref(after);
    }
    table_unref(before);
    return rc;
}

static int point_as_asked(const struct table *table, const struct region *region, const void *context,
                          struct arena *arena, struct slice *key, struct error *err)
{
    const struct admin *request = context;
    if (request->region && strcmp(request->region, region_name(region).text) != 0)
        return 0;
    if (request->key_count == 0)
        return middle_of(table, region, arena, key, err);
    if (!key_range_holds(region->range, request->keys[0]))
        return request->region ? error_set(err, -EINVAL, "'%s' is outside region %s", SHOWN(request->keys[0]),
                                           request->region)
                               : 0;
    if (slice_equal(region->range.start, request->keys[0]))
        return error_set(err, -EINVAL, "a region already starts at '%s'", SHOWN(request->keys[0]));
    *key = arena_copy(arena, request->keys[0]);
    return arena->failed ? error_no_memory(err) : 1;
}

int regions_split(struct lsm *lsm, struct catalog *edited, const void *context, struct error *err)
{
    const struct admin *request = context;
    struct table *table = table_list_find(&edited->tables, request->table);
    struct region *region;
    const int rc = request->region ? region_by_name(table, request->region, &region, err) : 0;
    return rc < 0 ? rc : split_where(lsm, edited, table, point_as_asked, request, err);
}

/* ---- Merging ---- */

int regions_merge(struct lsm *lsm, struct catalog *edited, const void *context, struct error *err)
{
    const struct admin *request = context;
    struct table *table = table_list_find(&edited->tables, request->table);
    struct region *one = NULL;
    struct region *other = NULL;
    int rc = catalog_edit(edited, &table, err);
    if (rc == 0)
        rc = region_by_name(table, request->region, &one, err);
    if (rc == 0)
        rc = region_by_name(table, request->name, &other, err);
    if (rc < 0)
        return rc;
    struct region *left = MIN(one, other);
    const struct region *right = MAX(one, other);
    if (right != left + 1)
        return error_set(err, -EINVAL, "regions %s and %s are not neighbours", request->region,
                         request->name);

    /* The two regions share no row, so their runs can be concatenated without regard to age. */
    struct run *runs = ARENA_NEW(&table->arena, struct run, left->run_count + right->run_count);
    if (!runs)
        return error_no_memory(err);
    for (size_t i = 0; i < left->run_count + right->run_count; i++)
        runs[i] = i < left->run_count ? left->runs[i] : right->runs[i - left->run_count];
    *left = (struct region){
        lsm_new_id(lsm), {left->range.start, right->range.stop}, runs, left->run_count + right->run_count};
    table->region_count--;
    for (struct region *region = left + 1; region < table->regions + table->region_count; region++)
        region[0] = region[1];
    return 0;
}
