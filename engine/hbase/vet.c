#include "engine/hbase/vet.h"

#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/hbase/clock.h"
#include "engine/hbase/multi.h"
#include "engine/hbase/probe.h"
#include "engine/hbase/reading.h"

struct vetting {
    struct job *job;
    const struct table_rules *rules;
    int64_t timestamp;
    struct spool *markers;
};

/* The timestamp of the newest version that is not kept, among the loaded ones and those in the table. */
static int64_t newest_pushed_out(const struct history *history, struct marks loaded)
{
    size_t next_stored = 0;
    size_t next_loaded = 0;
    int64_t timestamp = NEVER;
    for (uint64_t kept = 0; kept <= history->family->versions && timestamp != NO_TIMESTAMP; kept++) {
        const struct key_value *stored = history->own.items;
        while (next_stored < history->own.count &&
               (stored[next_stored].cell.timestamp >= timestamp || stored[next_stored].type != CELL_PUT ||
                history_masks(history, stored[next_stored].cell.timestamp)))
            next_stored++;
        while (next_loaded < loaded.count && loaded.items[next_loaded].cell.timestamp >= timestamp)
            next_loaded++;
        timestamp = MAX(next_stored < history->own.count ? stored[next_stored].cell.timestamp : NO_TIMESTAMP,
                        next_loaded < loaded.count ? loaded.items[next_loaded].cell.timestamp : NO_TIMESTAMP);
    }
    return timestamp;
}

static const struct key_value *put_at(struct marks marks, int64_t timestamp)
{
    for (size_t i = 0; i < marks.count; i++)
        if (marks.items[i].type == CELL_PUT && marks.items[i].cell.timestamp == timestamp)
            return &marks.items[i];
    return NULL;
}

static int vet_column(const struct vetting *vetting, struct marks loaded, struct marks row_marks)
{
    struct error *err = vetting->job->err;
    const struct key_value *first = loaded.items;
    struct history history = {.column = {first->cell.family, first->cell.qualifier, SCOPE_COLUMN},
                              .family = table_rules_family(vetting->rules, first->cell.family)};
    if (loaded.count > history.family->versions)
        return error_set(err, -EINVAL, "row %s has %zu versions of %s:%s, but the family keeps %" PRIu32,
                         SHOWN(first->row), loaded.count, SHOWN(first->cell.family),
                         SHOWN(first->cell.qualifier), history.family->versions);
    history_take_marks(&history, row_marks, ALL_VERSIONS);
    bool expires = false;
    for (size_t i = 0; i < loaded.count; i++) {
        const struct cell *cell = &loaded.items[i].cell;
        if (vetting->timestamp < 0 && history_masks(&history, cell->timestamp))
            return history_refuse(&history, first->row, cell->timestamp, err);
        const bool may_uncover = vetting->timestamp < 0 && cell->expires != NEVER;
        const struct key_value *old = may_uncover ? put_at(history.own, cell->timestamp) : NULL;
        if (old && cell->expires < old->cell.expires)
            return history_refuse_ttl(&history, first->row, cell->timestamp, err);
        expires |= cell->expires != NEVER;
    }
    /* Of the versions that stay, any may have a TTL. */
    const bool may_shrink = expires || history.family->versions > loaded.count;
    const int64_t floor = may_shrink ? newest_pushed_out(&history, loaded) : NO_TIMESTAMP;
    if (floor <= history.floor || floor > clock_now(vetting->job->cluster))
        return 0;
    const struct key_value marker = {
        first->row,
        {first->cell.family, first->cell.qualifier, .timestamp = floor, .expires = NEVER},
        .type = CELL_DELETE_COLUMN};
    return spool_add(vetting->markers, &marker, err);
}

static int vet_piece(const struct vetting *vetting, struct slice block, struct arena *arena)
{
    struct job *job = vetting->job;
    struct key_value *cells;
    size_t count;
    int rc = key_values_of(block, arena, &cells, &count, job->err);
    if (rc < 0)
        return rc;
    struct slice *keys = ARENA_NEW(arena, struct slice, count);
    if (!keys)
        return error_no_memory(job->err);
    size_t rows = 0;
    bool needs_ttls = false;
    for (size_t i = 0; i < count; i++) {
        if (vetting->timestamp >= 0)
            cells[i].cell.timestamp = vetting->timestamp;
        else
            needs_ttls |= cells[i].cell.expires != NEVER;
        if (rows == 0 || !slice_equal(keys[rows - 1], cells[i].row))
            keys[rows++] = cells[i].row;
    }
    Pb__Get get = get_of_columns(NULL, 0, ALL_VERSIONS, arena);
    if (needs_ttls) /* only whole cells tell them */
        get_make_raw(&get, arena);
    else
        get_marks(&get, NULL, 0, arena);
    struct action_result *found;
    rc = multi_get(job, vetting->rules->table, &get, keys, rows, arena, &found);

    for (size_t row = 0, i = 0; rc == 0 && row < rows; row++) {
        struct key_value *marks;
        size_t mark_count;
        rc = key_values_of(found[row].cells, arena, &marks, &mark_count, job->err);
        while (rc == 0 && i < count && slice_equal(cells[i].row, keys[row])) {
            const size_t first = i;
            while (i < count && key_value_compare_column(&cells[first], &cells[i]) == 0)
                i++;
            rc = vet_column(vetting, (struct marks){cells + first, i - first},
                            (struct marks){marks, mark_count});
        }
    }
    return rc;
}

int vet_load(struct job *job, const struct table_rules *rules, const struct spool *cells, int64_t timestamp,
             struct spool *markers)
{
    const struct vetting vetting = {job, rules, timestamp, markers};
    struct buffer block = {0};
    struct arena arena = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < spool_piece_count(cells); i++) {
        buffer_clear(&block);
        arena_reset(&arena);
        job_renew(job);
        rc = spool_read(cells, i, &block, job->err);
        if (rc == 0)
            rc = vet_piece(&vetting, buffer_slice(&block), &arena);
    }
    buffer_free(&block);
    arena_free(&arena);
    return rc < 0 ? rc : spool_finish(markers, job->call);
}
