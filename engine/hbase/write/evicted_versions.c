#include "engine/hbase/write/evicted_versions.h"

#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/read/read_plan.h"
#include "engine/hbase_protocol/filter_encode.h"

static bool begins_column(const struct key_value *suspects, size_t index)
{
    return index == 0 || key_value_compare_column(&suspects[index - 1], &suspects[index]) != 0;
}

/* The keys of the versions that a read shows, for each column that has a suspect. */
static int read_columns(struct job *job, const char *table, const struct key_value *suspects, size_t count,
                        struct arena *arena, struct action_result **out)
{
    Pb__Get *gets = ARENA_NEW(arena, Pb__Get, count);
    if (!gets)
        return error_no_memory(job->err);
    Pb__JavaObject keys_only = lengths_for_values(arena);
    size_t columns = 0;
    for (size_t i = 0; i < count; i++) {
        if (!begins_column(suspects, i))
            continue;
        const struct column column = column_of(&suspects[i]);
        gets[columns] = get_of_columns(&column, 1, ALL_VERSIONS, arena);
        gets[columns].row = wire_bytes(suspects[i].row);
        gets[columns++].filter = &keys_only;
    }
    return multi_read(job, table, gets, columns, arena, out);
}

int suspects_convict(struct job *job, const char *table, struct slice block, struct arena *arena,
                     struct marks *markers)
{
    struct marks parsed;
    struct action_result *results;
    int rc = marks_of(block, arena, &parsed, job->err);
    struct key_value *suspects = parsed.items;
    const size_t count = parsed.count;
    if (rc == 0)
        rc = read_columns(job, table, suspects, count, arena, &results);
    if (rc != 0)
        return rc;
    *markers = (struct marks){ARENA_NEW(arena, struct key_value, count), 0};
    if (!markers->items)
        return error_no_memory(job->err);
    const int64_t now = clock_now(job->cluster);
    struct marks shown = {0};
    for (size_t i = 0; i < count; i++) {
        if (begins_column(suspects, i) && (rc = marks_of(results++->cells, arena, &shown, job->err)) < 0)
            return rc;
        const int64_t timestamp = suspects[i].cell.timestamp;
        if (shown.count == 0 || timestamp >= shown.items[shown.count - 1].cell.timestamp)
            continue;
        /* A marker on all up to a time to come would hide later writes of other clients. */
        if (timestamp > now)
            suspects[i].type = CELL_DELETE_VERSION;
        else
            shown.count = 0; /* this one covers the rest */
        markers->items[markers->count++] = suspects[i];
    }
    return 0;
}

int suspects_hide(struct job *job, const char *table, struct slice block, struct arena *arena)
{
    struct marks markers = {0};
    int rc = suspects_convict(job, table, block, arena, &markers);
    if (rc < 0 || markers.count == 0)
        return rc;
    struct buffer cells = {0};
    for (size_t i = 0; i < markers.count; i++)
        key_value_add(&cells, &markers.items[i]);
    struct multi *multi = multi_new(1, arena);
    rc = multi ? buffer_check(&cells, job->err) : error_no_memory(job->err);
    if (rc == 0) {
        multi_add_mutation(multi, MUTATION_DELETE, markers.items[0].row, markers.count);
        rc = multi_call(job, table, markers.items[0].row, multi, buffer_slice(&cells), arena, NULL);
    }
    buffer_free(&cells);
    return MIN(rc, 0);
}
