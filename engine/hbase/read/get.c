/* Reading rows by their keys. */
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/read/mob.h"
#include "engine/hbase/read/read_plan.h"
#include "engine/hbase/read/scratch.h"
#include "engine/hbase/state/ops.h"

static int take_row(const struct reading *reading, struct slice block, struct arena *arena, struct row *row,
                    struct error *err)
{
    struct marks pairs;
    const int rc = marks_of(block, arena, &pairs, err);
    if (rc < 0)
        return rc;
    struct cell *cells = ARENA_NEW(arena, struct cell, pairs.count);
    struct sieve sieve = {0};
    for (size_t i = 0; cells && i < pairs.count; i++)
        if (reading_takes(reading, &sieve, &pairs.items[i].cell))
            cells[row->count++] = pairs.items[i].cell;
    row->cells = cells;
    return arena_check(arena, err);
}

static int add_scratch(struct cluster *cluster, const char *table, const struct selection *selection,
                       struct arena *arena, struct row *row, struct error *err)
{
    struct rows found;
    const int rc = scratch_read(cluster, table, (struct key_range){row->key, key_successor(row->key, arena)},
                                selection, arena, &found, err);
    if (rc == 0 && found.count > 0)
        scratch_join(row, &found.rows[0], selection, arena);
    return rc < 0 ? rc : arena_check(arena, err);
}

int cluster_get(struct store *store, const char *table, const struct slice *keys, size_t count,
                const struct selection *selection, struct arena *arena, struct row *rows, int64_t *valid_ms,
                struct call *call)
{
    struct job job;
    struct reading reading;
    struct action_result *results = NULL;
    int rc = job_start_on(&job, store, table, call);
    if (rc == 0 && selection->column_count > 1)
        rc = reading_check_named_columns(&job, table, selection, arena);
    if (rc == 0)
        rc = reading_plan(&job, table, &(struct scan){.selection = *selection}, arena, &reading);
    if (rc == 0)
        rc = reading.remote ? multi_get(&job, table, &reading.get, keys, count, arena, &results)
                            : table_check_enabled(&job, table);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = take_row(&reading, results ? results[i].cells : slice_of(""), arena, &rows[i], job.err);
        if (rc == 0 && selection_has_scratch(selection))
            rc = add_scratch(job.cluster, table, selection, arena, &rows[i], job.err);
    }
    if (rc == 0 && reading_gets_sizes(&reading))
        rc = mob_correct_sizes(&job, table, rows, count);
    if (rc < 0)
        return reading_failure(&job, table, selection, rc);
    const int64_t read_valid_ms = reading_valid_ms(&reading, rows, count, clock_now(job.cluster));
    *valid_ms = MIN(*valid_ms, read_valid_ms);
    return 0;
}
