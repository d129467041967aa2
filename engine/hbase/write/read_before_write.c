#include "engine/hbase/write/read_before_write.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/read/read_plan.h"
#include "engine/hbase_protocol/filter_encode.h"

/* A busy cell leaves thousands of marks until the next flush, and nearly every write needs just the first. */
#define FEW_MARKS 4
#define FEW_VERSIONS 8
#define GETS_A_ROW 3

/* The answers to the Gets of a probe, each in the order of cells. */
struct findings {
    struct marks versions;
    struct marks values; /* of some of those versions */
    struct marks marks;
    int64_t now;
};

static int column_order(const void *a, const void *b)
{
    const struct column *left = a;
    const struct column *right = b;
    const int order = slice_compare(left->family, right->family);
    return order != 0 ? order : slice_compare(left->qualifier, right->qualifier);
}

struct marks cells_of(struct marks row, const struct column *column)
{
    if (!row.items)
        return (struct marks){0};
    size_t low = 0;
    for (size_t high = row.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct column there = column_of(&row.items[middle]);
        if (column_order(&there, column) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct cell wanted = {.family = column->family, .qualifier = column->qualifier};
    size_t end = low;
    while (end < row.count && cell_compare_column(&row.items[end].cell, &wanted) == 0)
        end++;
    return (struct marks){row.items + low, end - low};
}

/* ---- Histories ---- */

static int64_t highest(struct marks marks, enum cell_type type)
{
    for (size_t i = 0; i < marks.count; i++)
        if (marks.items[i].type == type)
            return marks.items[i].cell.timestamp;
    return NO_TIMESTAMP;
}

static int64_t cut_off_at(struct marks marks, uint32_t depth)
{
    return marks.count > 0 && marks.count >= depth ? marks.items[marks.count - 1].cell.timestamp
                                                   : NO_TIMESTAMP;
}

void history_take_marks(struct history *history, struct marks row, uint32_t depth)
{
    history->own = cells_of(row, &history->column);
    history->of_family = cells_of(row, &(struct column){.family = history->column.family});
    history->floor =
        MAX(highest(history->own, CELL_DELETE_COLUMN), highest(history->of_family, CELL_DELETE_FAMILY));
    history->horizon = MAX(cut_off_at(history->own, depth), cut_off_at(history->of_family, depth));
    if (history->horizon <= history->floor)
        history->horizon = NO_TIMESTAMP;
}

static bool has_mark(struct marks marks, enum cell_type type, int64_t timestamp)
{
    for (size_t i = 0; i < marks.count && marks.items[i].cell.timestamp >= timestamp; i++)
        if (marks.items[i].type == type && marks.items[i].cell.timestamp == timestamp)
            return true;
    return false;
}

int64_t history_last_deleted(const struct history *history)
{
    return MAX(history->floor, highest(history->own, CELL_DELETE_VERSION));
}

bool history_masks(const struct history *history, int64_t timestamp)
{
    return timestamp <= history->floor || has_mark(history->own, CELL_DELETE_VERSION, timestamp) ||
           has_mark(history->of_family, CELL_DELETE_FAMILY_VERSION, timestamp);
}

int history_refuse(const struct history *history, struct slice row, int64_t timestamp, struct error *err)
{
    return error_because(
        err, -EBUSY, REASON_HIDDEN_BY_HISTORY,
        "row %s, %s:%s: on a cluster an earlier delete would hide a version at %" PRId64 "; %s", SHOWN(row),
        SHOWN(history->column.family), SHOWN(history->column.qualifier), timestamp,
        history->family->keeps_deleted ? "with KEEP_DELETED_CELLS the delete stays, so give a later timestamp"
                                       : "run flush and then major_compact on the table, and write it again");
}

int history_refuse_unseen(const struct history *history, struct slice row, int64_t timestamp,
                          struct error *err)
{
    return error_because(
        err, -EBUSY, REASON_HIDDEN_BY_HISTORY,
        "row %s, %s:%s: under visibility labels or a grant on single columns, the cluster does not "
        "show whether an earlier delete would hide a version at %" PRId64 "; give a later timestamp",
        SHOWN(row), SHOWN(history->column.family), SHOWN(history->column.qualifier), timestamp);
}

int history_refuse_ttl(const struct history *history, struct slice row, int64_t timestamp, struct error *err)
{
    return error_because(
        err, -EBUSY, REASON_HIDDEN_BY_HISTORY,
        "row %s, %s:%s: on a cluster the version at %" PRId64 " would return when the one that "
        "replaces it expires; delete it, run flush and then major_compact, and write it again",
        SHOWN(row), SHOWN(history->column.family), SHOWN(history->column.qualifier), timestamp);
}

int column_refuse_label(struct slice row, const struct column *column, struct error *err)
{
    return error_set(
        err, -EPERM,
        "row %s, %s:%s has a visibility label, which cellfs cannot keep; change it with HBase's own client",
        SHOWN(row), SHOWN(column->family), SHOWN(column->qualifier));
}

const struct version *version_at(const struct version *versions, size_t count, int64_t timestamp)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (versions[middle].cell.timestamp > timestamp)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && versions[low].cell.timestamp == timestamp ? &versions[low] : NULL;
}

struct history *probe_history(const struct probe *probe, const struct column *column)
{
    return bsearch(column, probe->histories, probe->count, sizeof *probe->histories, column_order);
}

static uint32_t depth_of(const struct probe_request *request)
{
    return request->all_marks ? INT32_MAX : FEW_MARKS;
}

static void take_shown_marks(struct history *history, const struct probe_request *request,
                             const struct findings *found)
{
    uint32_t depth = depth_of(request);
    if (request->sight != SIGHT_ALL)
        depth = family_is_hidden(history->family) ? 1 : MIN(depth, history->family->versions);
    history_take_marks(history, found->marks, depth);
    if (request->sight == SIGHT_COLUMN)
        history->horizon = MAX(history->horizon, found->now - 1);
    history->horizon_is_final = request->all_marks;
}

static void fill_history(struct history *history, const struct findings *found, struct arena *arena)
{
    const struct marks versions = cells_of(found->versions, &history->column);
    const struct marks values = cells_of(found->values, &history->column);
    struct version *stored = ARENA_NEW(arena, struct version, versions.count);
    for (size_t i = 0; stored && i < versions.count; i++) {
        /* The two Gets read at different moments, so they may not agree. */
        const bool whole =
            i < values.count && values.items[i].cell.timestamp == versions.items[i].cell.timestamp;
        const struct key_value *pair = whole ? &values.items[i] : &versions.items[i];
        stored[i] = (struct version){.cell = pair->cell,
                                     .lineage = pair->lineage,
                                     .grants = pair->grants,
                                     .labelled = pair->labelled,
                                     .whole = whole};
    }
    history->stored = stored;
    history->stored_count = versions.count;
    history->swept = NO_TIMESTAMP;
}

static int make_histories(const struct table_rules *rules, const struct probe_request *request,
                          const struct findings *found, struct arena *arena, struct probe *out,
                          struct error *err)
{
    struct column *columns = ARENA_NEW(arena, struct column, request->column_count + found->versions.count);
    if (!columns)
        return error_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].scope == SCOPE_COLUMN)
            columns[count++] = request->columns[i];
    for (size_t i = 0; i < found->versions.count; i++) {
        columns[count] = column_of(&found->versions.items[i]);
        count += count == 0 || column_order(&columns[count - 1], &columns[count]) != 0;
    }
    qsort(columns, count, sizeof *columns, column_order);
    out->histories = ARENA_NEW(arena, struct history, count);
    for (size_t i = 0; out->histories && i < count; i++) {
        if (i > 0 && column_order(&columns[i - 1], &columns[i]) == 0)
            continue;
        struct history *history = &out->histories[out->count++];
        history->column = columns[i];
        history->family = table_rules_family(rules, columns[i].family);
        fill_history(history, found, arena);
        take_shown_marks(history, request, found);
    }
    return arena_check(arena, err);
}

/* ---- Asking ---- */

static struct column *families_of(const struct column *columns, size_t count, struct arena *arena,
                                  size_t *found)
{
    struct column *families = ARENA_NEW(arena, struct column, count);
    *found = 0;
    for (size_t i = 0; families && i < count; i++) {
        const struct column family = {.family = columns[i].family, .scope = SCOPE_FAMILY};
        size_t place = 0;
        while (place < *found && column_order(&families[place], &family) != 0)
            place++;
        families[place] = family;
        *found = MAX(*found, place + 1);
    }
    return families;
}

static void choose_scope(const struct probe_request *request, struct arena *arena, struct probe *out)
{
    *out = (struct probe){.scope = request->columns, .scope_count = request->column_count};
    if (out->scope_count > PROBE_COLUMNS_MAX)
        out->scope = families_of(request->columns, request->column_count, arena, &out->scope_count);
    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].scope == SCOPE_ROW || out->scope_count > PROBE_COLUMNS_MAX)
            out->scope_count = 0;
}

static void get_keys(Pb__Get *get, struct junction *all, struct arena *arena)
{
    junction_add(all, lengths_for_values(arena));
    get->filter = junction_field(all, arena);
}

/* It never gets a time range: with one, a raw read can keep a server's thread spinning for ever. */
void get_marks(Pb__Get *get, const struct column *columns, size_t count, struct arena *arena)
{
    struct junction all = {.kind = JUNCTION_AND};
    struct junction either = {.kind = JUNCTION_OR};
    if (count > 0) {
        junction_add(&either, seek_qualifier(slice_of(""), arena));
        for (size_t i = 0; i < count; i++)
            junction_add(&either, seek_qualifier(columns[i].qualifier, arena));
        junction_add(&all, junction_filter(&either, arena));
    }
    get_keys(get, &all, arena);
    get_make_raw(get, arena);
}

static bool names_only_columns(const struct probe *probe)
{
    for (size_t i = 0; i < probe->scope_count; i++)
        if (probe->scope[i].scope != SCOPE_COLUMN)
            return false;
    return probe->scope_count > 0;
}

/* Where the answers to a probe's Gets lie among those of the call. */
struct places {
    size_t versions;
    size_t values; /* or SIZE_MAX */
    size_t marks;
};

struct gets {
    Pb__Get *items;
    size_t count;
};

static size_t add_get(struct gets *gets, Pb__Get get, struct slice row)
{
    get.row = wire_bytes(row);
    gets->items[gets->count] = get;
    return gets->count++;
}

static Pb__Get get_of_named(const struct probe_request *request, uint32_t versions, struct arena *arena)
{
    struct column *named = ARENA_NEW(arena, struct column, request->column_count);
    size_t count = 0;
    for (size_t i = 0; named && i < request->column_count; i++)
        if (request->columns[i].scope == SCOPE_COLUMN)
            named[count++] = request->columns[i];
    return get_of_columns(named, count, versions, arena);
}

static struct places ask_for_versions(struct gets *gets, const struct table_rules *rules,
                                      const struct probe_request *request, const struct probe *probe,
                                      struct arena *arena)
{
    uint32_t kept = names_only_columns(probe) ? 1 : ALL_VERSIONS;
    for (size_t i = 0; i < probe->scope_count; i++)
        kept = MAX(kept, table_rules_family(rules, probe->scope[i].family)->versions);
    const bool shallow =
        request->newest_only && family_has_no_limit(table_rules_family(rules, request->columns[0].family));
    /* Only a whole version tells its TTL. */
    const bool whole = request->values == PROBE_ALL_VALUES ||
                       ((kept <= FEW_VERSIONS || shallow) && request->values == PROBE_NEWEST_VALUES) ||
                       (kept <= FEW_VERSIONS && kept > 1 && request->with_ttls);
    Pb__Get get = get_of_columns(probe->scope, probe->scope_count, shallow ? 1 : ALL_VERSIONS, arena);
    if (!whole)
        get_keys(&get, &(struct junction){.kind = JUNCTION_AND}, arena);
    struct places places = {.versions = add_get(gets, get, request->row), .values = SIZE_MAX};
    if (whole)
        places.values = places.versions;
    else if (rules->hidden && request->with_ttls)
        places.values = add_get(gets, get_of_named(request, FEW_VERSIONS, arena), request->row);
    else if (request->values == PROBE_NEWEST_VALUES)
        places.values = add_get(gets, get_of_named(request, 1, arena), request->row);
    return places;
}

static size_t ask_for_marks(struct gets *gets, const struct probe_request *request, const struct probe *probe,
                            struct arena *arena)
{
    size_t family_count;
    const struct column *families = families_of(probe->scope, probe->scope_count, arena, &family_count);
    Pb__Get get = get_of_columns(families, family_count, depth_of(request), arena);
    get_marks(&get, probe->scope, names_only_columns(probe) ? probe->scope_count : 0, arena);
    return add_get(gets, get, request->row);
}

static int take_findings(const struct action_result *results, struct places places, struct arena *arena,
                         struct findings *found, struct error *err)
{
    int rc = marks_of(results[places.versions].cells, arena, &found->versions, err);
    if (rc == 0 && places.values != SIZE_MAX)
        rc = marks_of(results[places.values].cells, arena, &found->values, err);
    return rc < 0 ? rc : marks_of(results[places.marks].cells, arena, &found->marks, err);
}

int probe_rows(struct job *job, const struct table_rules *rules, const struct probe_request *requests,
               size_t count, struct arena *arena, struct probe *out)
{
    struct gets gets = {.items = arena_alloc(arena, count * GETS_A_ROW * sizeof(Pb__Get))};
    struct places *places = ARENA_NEW(arena, struct places, count);
    if (!gets.items || !places)
        return error_no_memory(job->err);
    for (size_t i = 0; i < count; i++) {
        choose_scope(&requests[i], arena, &out[i]);
        if (arena->failed)
            return error_no_memory(job->err);
        places[i] = ask_for_versions(&gets, rules, &requests[i], &out[i], arena);
        /* The marks are read last, so that they hold all that hides or follows those versions. */
        places[i].marks = ask_for_marks(&gets, &requests[i], &out[i], arena);
    }
    struct action_result *results;
    int rc = multi_read(job, rules->table, gets.items, gets.count, arena, &results);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct findings found = {.now = clock_now(job->cluster)};
        rc = take_findings(results, places[i], arena, &found, job->err);
        if (rc == 0)
            rc = make_histories(rules, &requests[i], &found, arena, &out[i], job->err);
    }
    return rc;
}
