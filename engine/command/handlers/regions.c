/* The commands that find and list regions. */
#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"

int argument_region(struct invocation *invocation, const struct value *value)
{
    struct slice name = {0};
    struct admin found = {0};
    int rc = argument_text(invocation, value, "the region", &name);
    if (rc == 0)
        rc = store_find_region(invocation->store, name, invocation->arena, &found, invocation->call);
    if (rc < 0)
        return invocation->call->error.reason == REASON_NO_REGION ? blame(invocation, value, rc) : rc;
    invocation->table = found.table;
    invocation->region = found.region;
    return 0;
}

static void show_regions(const struct region_info *regions, size_t count, struct buffer *out)
{
    buffer_add_text(out, "region\tstart\tend\tfiles\tfile_bytes\tmemstore_bytes\tserver\n");
    for (const struct region_info *region = regions; region < regions + count; region++) {
        buffer_printf(out, "%s\t", region->name);
        escape_bytes(out, region->range.start, ESCAPE_FIELD);
        buffer_add_byte(out, '\t');
        escape_bytes(out, region->range.stop, ESCAPE_FIELD);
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

int command_list_regions(struct invocation *invocation)
{
    struct region_info *regions;
    size_t count;
    const int rc = regions_of(invocation, &regions, &count);
    if (rc < 0)
        return rc;
    show_regions(regions, count, invocation->out);
    reply_add_row_count(invocation->out, count);
    return 0;
}

int command_locate_region(struct invocation *invocation)
{
    struct slice key = {0};
    int rc = argument_text(invocation, take(invocation), "the row", &key);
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
        command_quote_plainly(out, slice_of(region->name));
        buffer_add_text(out, ", STARTKEY => ");
        command_quote_plainly(out, region->range.start);
        buffer_add_text(out, ", ENDKEY => ");
        command_quote_plainly(out, region->range.stop);
        buffer_add_text(out, "}\n");
        found++;
    }
    reply_add_row_count(out, found);
    return 0;
}

int command_get_splits(struct invocation *invocation)
{
    struct region_info *regions;
    size_t count;
    const int rc = regions_of(invocation, &regions, &count);
    if (rc < 0)
        return rc;
    buffer_printf(invocation->out, "Total number of splits = %zu\n", count);
    for (size_t i = 1; i < count; i++) {
        escape_bytes(invocation->out, regions[i].range.start, ESCAPE_FIELD);
        buffer_add_byte(invocation->out, '\n');
    }
    return 0;
}
