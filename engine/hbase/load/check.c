#include "engine/hbase/load/check.h"

#include "engine/base/escape.h"
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/read/read_plan.h"
#include "engine/hbase/write/evicted_versions.h"
#include "engine/model/mutation.h"

struct vetting {
    struct job *job;
    const struct table_rules *rules;
    int64_t timestamp;
    struct spool *markers;
    struct spool *outliving;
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

static int check_count(const struct history *history, struct marks loaded, struct error *err)
{
    const struct key_value *first = loaded.items;
    if (loaded.count > 1 && family_is_hidden(history->family))
        return error_set(err, -EACCES,
                         "row %s has %zu versions of %s:%s, and only a user with the permission C or A can "
                         "see whether the family keeps so many",
                         SHOWN(first->row), loaded.count, SHOWN(first->cell.family),
                         SHOWN(first->cell.qualifier));
    if (loaded.count > history->family->versions)
        return load_refuse_versions(first->row, &first->cell, history->family->versions, err);
    return 0;
}

static int add_marker(struct spool *markers, const struct key_value *loaded, int64_t timestamp,
                      struct error *err)
{
    const struct column column = column_of(loaded);
    const struct key_value marker = bare_key(loaded->row, &column, CELL_DELETE_COLUMN, timestamp);
    return spool_add(markers, &marker, err);
}

static bool is_visible(const struct history *history, const struct key_value *mark)
{
    return mark->type == CELL_PUT && !history_masks(history, mark->cell.timestamp);
}

/* Adds the loaded version and each stored one, newest first. */
static int add_suspects(const struct vetting *vetting, const struct history *history,
                        const struct key_value *loaded)
{
    struct error *err = vetting->job->err;
    const struct key_value *mark = history->own.items;
    size_t left = history->own.count;
    if (left == 0)
        return 0;
    int rc = 0;
    for (; rc == 0 && left > 0 && mark->cell.timestamp > loaded->cell.timestamp; mark++, left--)
        rc = is_visible(history, mark) ? add_marker(vetting->markers, loaded, mark->cell.timestamp, err) : 0;
    if (rc == 0)
        rc = add_marker(vetting->markers, loaded, loaded->cell.timestamp, err);
    for (; rc == 0 && left > 0; mark++, left--)
        rc = is_visible(history, mark) ? add_marker(vetting->markers, loaded, mark->cell.timestamp, err) : 0;
    return rc;
}

/* Deletes the stored versions that would show again once the newest loaded one has expired. */
static int delete_outliving(const struct vetting *vetting, const struct history *history, struct marks loaded)
{
    const struct cell *newest = &loaded.items[0].cell;
    const int64_t oldest = loaded.items[loaded.count - 1].cell.timestamp;
    for (size_t i = 0; i < history->own.count; i++) {
        const struct key_value *mark = &history->own.items[i];
        if (!is_visible(history, mark) || mark->cell.timestamp >= newest->timestamp ||
            mark->cell.expires <= newest->expires)
            continue;
        /* A marker on all older versions must not hide one that is being loaded. */
        const bool covers_rest = mark->cell.timestamp < oldest;
        const struct key_value marker =
            bare_key(mark->row, &history->column, covers_rest ? CELL_DELETE_COLUMN : CELL_DELETE_VERSION,
                     mark->cell.timestamp);
        const int rc = spool_add(vetting->outliving, &marker, vetting->job->err);
        if (rc < 0 || covers_rest)
            return rc;
    }
    return 0;
}

static int vet_column(const struct vetting *vetting, struct marks loaded, struct marks row_marks)
{
    struct error *err = vetting->job->err;
    const struct key_value *first = loaded.items;
    struct history history = {.column = column_of(first),
                              .family = table_rules_family(vetting->rules, first->cell.family)};
    int rc = check_count(&history, loaded, err);
    if (rc < 0)
        return rc;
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
    if (vetting->outliving && (rc = delete_outliving(vetting, &history, loaded)) < 0)
        return rc;
    if (family_is_hidden(history.family))
        return add_suspects(vetting, &history, first);
    /* Of the versions that stay, any may have a TTL. */
    const bool may_shrink = expires || history.family->versions > loaded.count;
    const int64_t floor = may_shrink ? newest_pushed_out(&history, loaded) : NO_TIMESTAMP;
    if (floor <= history.floor || floor > clock_now(vetting->job->cluster))
        return 0;
    return add_marker(vetting->markers, first, floor, err);
}

/* Moves the cell to another time, and keeps the length of its TTL. */
static void restamp(struct cell *cell, int64_t timestamp)
{
    if (cell->expires != NEVER)
        cell->expires = time_after(timestamp, cell->expires - cell->timestamp);
    cell->timestamp = timestamp;
}

static int vet_piece(const struct vetting *vetting, struct slice block, struct arena *arena)
{
    struct job *job = vetting->job;
    struct marks parsed;
    int rc = marks_of(block, arena, &parsed, job->err);
    if (rc < 0)
        return rc;
    struct key_value *cells = parsed.items;
    const size_t count = parsed.count;
    struct slice *keys = ARENA_NEW(arena, struct slice, count);
    if (!keys)
        return error_no_memory(job->err);
    size_t rows = 0;
    bool needs_ttls = vetting->outliving != NULL;
    for (size_t i = 0; i < count; i++) {
        if (vetting->timestamp >= 0)
            restamp(&cells[i].cell, MAX(vetting->timestamp, cells[i].cell.timestamp));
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
        struct marks marks;
        rc = marks_of(found[row].cells, arena, &marks, job->err);
        while (rc == 0 && i < count && slice_equal(cells[i].row, keys[row])) {
            const size_t first = i;
            while (i < count && key_value_compare_column(&cells[first], &cells[i]) == 0)
                i++;
            rc = vet_column(vetting, (struct marks){cells + first, i - first}, marks);
        }
    }
    return rc;
}

static int check_labels_of_piece(const struct vetting *vetting, struct slice block, struct arena *arena)
{
    struct job *job = vetting->job;
    struct marks changes;
    int rc = marks_of(block, arena, &changes, job->err);
    if (rc < 0)
        return rc;
    Pb__Get *gets = ARENA_NEW(arena, Pb__Get, changes.count);
    struct column *columns = ARENA_NEW(arena, struct column, changes.count);
    if (!gets || !columns)
        return error_no_memory(job->err);
    size_t rows = 0;
    for (size_t first = 0, end = 0; first < changes.count; first = end) {
        const struct slice row = changes.items[first].row;
        for (; end < changes.count && slice_equal(changes.items[end].row, row); end++)
            columns[end] = column_of(&changes.items[end]);
        gets[rows] = get_of_columns(columns + first, end - first, ALL_VERSIONS, arena);
        gets[rows++].row = wire_bytes(row);
    }
    struct action_result *found;
    rc = table_rules_check_named_columns(vetting->rules, columns, changes.count, job->err);
    if (rc == 0)
        rc = multi_read(job, vetting->rules->table, gets, rows, arena, &found);
    for (size_t i = 0; rc == 0 && i < rows; i++) {
        for (struct key_value pair; rc == 0 && found[i].cells.len > 0;) {
            rc = key_value_take(&found[i].cells, &pair, job->err);
            if (rc == 0 && pair.labelled) {
                const struct column column = column_of(&pair);
                rc = column_refuse_label(pair.row, &column, job->err);
            }
        }
    }
    return rc;
}

static int convict_piece(const struct vetting *vetting, struct slice block, struct arena *arena)
{
    struct marks markers = {0};
    int rc = suspects_convict(vetting->job, vetting->rules->table, block, arena, &markers);
    for (size_t i = 0; rc == 0 && i < markers.count; i++)
        rc = spool_add(vetting->markers, &markers.items[i], vetting->job->err);
    return rc;
}

static int go_through(const struct vetting *vetting, const struct spool *spool,
                      int (*take)(const struct vetting *vetting, struct slice block, struct arena *arena))
{
    struct job *job = vetting->job;
    struct buffer block = {0};
    struct arena arena = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < spool_piece_count(spool); i++) {
        buffer_clear(&block);
        arena_reset(&arena);
        job_renew(job);
        rc = spool_read(spool, i, &block, job->err);
        if (rc == 0)
            rc = take(vetting, buffer_slice(&block), &arena);
    }
    buffer_free(&block);
    arena_free(&arena);
    return rc < 0 || !vetting->markers ? rc : spool_flush(vetting->markers, job->err);
}

int vet_load(struct job *job, const struct table_rules *rules, const struct spool *cells, int64_t timestamp,
             struct spool *markers, struct spool *outliving)
{
    return go_through(&(struct vetting){job, rules, timestamp, markers, outliving}, cells, vet_piece);
}

int vet_labels(struct job *job, const struct table_rules *rules, const struct spool *changes)
{
    return go_through(&(struct vetting){job, .rules = rules}, changes, check_labels_of_piece);
}

int vet_suspects(struct job *job, const struct table_rules *rules, struct spool *markers)
{
    struct spool suspects = *markers;
    *markers = (struct spool){0};
    const int rc = go_through(&(struct vetting){job, rules, .markers = markers}, &suspects, convict_piece);
    spool_free(&suspects);
    return rc;
}
