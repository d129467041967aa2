/* Finding and listing regions. */
#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"

/* HBase also knows a region by the hash that ends its name: table,start,id.HASH. */
static bool region_is_named(const struct region_info *region, struct slice name)
{
    const struct slice full = slice_of(region->name);
    if (slice_equal(full, name))
        return true;
    if (name.len == 0 || full.len < name.len + 2)
        return false;
    const struct slice end = slice_tail(full, full.len - name.len - 2);
    return end.data[0] == '.' && end.data[end.len - 1] == '.' && slice_starts_with(slice_tail(end, 1), name);
}

/* Returns 1 if the table has the region, and 0 if not or if it is gone. */
static int find_region_in(struct invocation *invocation, const char *table, struct slice name)
{
    struct region_info *regions;
    size_t count;
    const int rc =
        store_regions(invocation->store, table, invocation->arena, &regions, &count, invocation->call);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        if (region_is_named(&regions[i], name)) {
            invocation->table = table;
            invocation->region = regions[i].name;
            return 1;
        }
    }
    return rc == -ENOENT ? 0 : rc;
}

int read_region(struct invocation *invocation, const struct value *value)
{
    struct slice name = {0};
    const char **tables;
    size_t count;
    int rc = read_text(invocation, value, "the region", &name);
    if (rc == 0)
        rc = store_tables(invocation->store, NULL, invocation->arena, &tables, &count, invocation->call);
    if (rc < 0)
        return rc;

    /* A whole name begins with its table, which saves asking for the regions of all the others. */
    struct slice table;
    struct slice rest;
    const bool whole = slice_cut(name, ',', &table, &rest);
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (!whole || slice_is(table, tables[i]) || slice_is(table, table_shown_name(tables[i])))
            rc = find_region_in(invocation, tables[i], name);
    if (rc != 0)
        return MIN(rc, 0);
    return blame(
        invocation, value,
        error_set(&invocation->call->error, -ENOENT,
                  "there is no region '%s'; list_regions names them, and a name with commas needs quotes",
                  SHOWN(name)));
}

static void show_regions(const struct region_info *regions, size_t count, struct buffer *out)
{
    buffer_add_text(out, "region\tstart\tend\tfiles\tfile_bytes\tmemstore_bytes\tserver\n");
    for (const struct region_info *region = regions; region < regions + count; region++) {
        buffer_printf(out, "%s\t", region->name);
        escape(out, region->range.start, ESCAPE_FIELD);
        buffer_add_byte(out, '\t');
        escape(out, region->range.stop, ESCAPE_FIELD);
        buffer_printf(out, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\n", region->files, region->file_bytes,
                      region->memstore_bytes, region->server);
    }
}

int report_regions(struct store *store, const char *table, struct buffer *out, struct call *call)
{
    struct arena arena = {0};
    struct region_info *regions;
    size_t count;
    const int rc = store_regions(store, table, &arena, &regions, &count, call);
    if (rc == 0)
        show_regions(regions, count, out);
    arena_free(&arena);
    return rc < 0 ? rc : buffer_check(out, &call->error);
}

static int regions_of(struct invocation *invocation, struct region_info **regions, size_t *count)
{
    return store_regions(invocation->store, invocation->table, invocation->arena, regions, count,
                         invocation->call);
}

int run_list_regions(struct invocation *invocation)
{
    struct region_info *regions;
    size_t count;
    const int rc = regions_of(invocation, &regions, &count);
    if (rc < 0)
        return rc;
    show_regions(regions, count, invocation->out);
    reply_row_count(invocation->out, count);
    return 0;
}

int run_locate_region(struct invocation *invocation)
{
    struct slice key = {0};
    int rc = read_text(invocation, take(invocation), "the row", &key);
    if (rc < 0)
        return rc;
    struct region_info *regions;
    size_t count;
    rc = regions_of(invocation, &regions, &count);
    if (rc < 0)
        return rc;
    struct buffer *out = invocation->out;
    size_t found = 0;
    buffer_add_text(out, "HOST  REGION\n");
    for (const struct region_info *region = regions; region < regions + count; region++) {
        if (!key_range_holds(region->range, key))
            continue;
        buffer_printf(out, " %s {NAME => ", region->server);
        reply_quoted(out, slice_of(region->name));
        buffer_add_text(out, ", STARTKEY => ");
        reply_quoted(out, region->range.start);
        buffer_add_text(out, ", ENDKEY => ");
        reply_quoted(out, region->range.stop);
        buffer_add_text(out, "}\n");
        found++;
    }
    reply_row_count(out, found);
    return 0;
}

int run_get_splits(struct invocation *invocation)
{
    struct region_info *regions;
    size_t count;
    const int rc = regions_of(invocation, &regions, &count);
    if (rc < 0)
        return rc;
    buffer_printf(invocation->out, "Total number of splits = %zu\n", count);
    for (size_t i = 1; i < count; i++) {
        escape(invocation->out, regions[i].range.start, ESCAPE_FIELD);
        buffer_add_byte(invocation->out, '\n');
    }
    return 0;
}
