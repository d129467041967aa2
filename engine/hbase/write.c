/* Changes to one row.
 *
 * HBase orders by timestamp where our data model orders by arrival: there a delete hides later writes, two
 * writes in a millisecond are one, and a version that was pushed out can return. So a change takes two calls.
 * The first probes the row, delete markers included. The plan then picks timestamps and markers that give the
 * model's result, and the second call applies them atomically, on condition that the row is as it was probed.
 * If another client came between, it starts again. */
#include "engine/base/escape.h"
#include "engine/hbase/cluster.h"
#include "engine/hbase/guard.h"
#include "engine/hbase/lineage.h"
#include "engine/hbase/regions.h"
#include "engine/hbase/row_lock.h"

#define FRUITLESS_MAX 100 /* refusals in a row, with no change to be seen */
#define BACK_OFF_AFTER 3
#define BACK_OFF_MS_MAX 8

/* A mutation, or a move. */
struct edit {
    struct job *job;
    struct arena *arena;
    struct table_rules rules;
    struct probe_request request;
    const struct mutation *mutation; /* NULL for a move from the request's first column to its second */
    bool keep_target;
    uint64_t seen; /* a digest of the last probe */
    unsigned fruitless;
};

static int make_plan(struct edit *edit, struct plan *plan)
{
    const struct mutation *mutation = edit->mutation;
    if (!mutation)
        return plan_move(plan, &edit->request.columns[0], &edit->request.columns[1], edit->keep_target);
    int rc = 0;
    if (!column_is_scratch(&mutation->condition.column))
        rc = plan_condition(plan, &mutation->condition);
    for (size_t i = 0; rc == 0 && i < mutation->count; i++)
        if (!column_is_scratch(&mutation->operations[i].column))
            rc = plan_operation(plan, &mutation->operations[i]);
    return rc;
}

/* Losing to other writers is progress, theirs. Losing to nobody must not go on for ever. */
static int note_refusal(struct edit *edit, const struct probe *probe)
{
    uint64_t seen = 0;
    for (const struct history *history = probe->histories; history < probe->histories + probe->count;
         history++)
        seen = seen * 31 +
               (uint64_t)(history->stored_count > 0 ? history->stored[0].cell.timestamp : history->floor);
    edit->fruitless = seen == edit->seen ? edit->fruitless + 1 : 0;
    edit->seen = seen;
    if (edit->fruitless > FRUITLESS_MAX)
        return error_set(edit->job->err, -EIO,
                         "the cluster keeps refusing the change to row %s, though the row "
                         "stays the same",
                         SHOWN(edit->request.row));
    return VERDICT_NOT_APPLIED;
}

/* Returns a verdict or an error. */
static int attempt(struct edit *edit, struct arena *arena)
{
    struct job *job = edit->job;
    struct plan plan = {.cluster = job->cluster,
                        .table = edit->rules.table,
                        .row = edit->request.row,
                        .token = lineage_token(job->cluster->identity, job->cluster->serial++),
                        .arena = arena,
                        .err = job->err};
    int rc = probe_row(job, &edit->rules, &edit->request, arena, &plan.probe);
    if (rc < 0)
        return rc;
    plan.now = clock_now(job->cluster);
    rc = make_plan(edit, &plan);
    if (rc == 0)
        rc = plan_finish(&plan);
    edit->request.all_marks |= rc == PLAN_NEEDS_ALL_MARKS;
    if (rc == PLAN_NEEDS_ALL_VALUES)
        edit->request.values = PROBE_ALL_VALUES;
    if (rc > 0)
        rc = VERDICT_NOT_APPLIED;
    else if (rc == 0)
        rc = plan.marker_count + plan.put_count == 0 ? VERDICT_APPLIED
                                                     : guard_send(job, &edit->rules, &edit->request, &plan);
    plan_free(&plan);
    return rc == VERDICT_NOT_APPLIED ? note_refusal(edit, &plan.probe) : rc;
}

/* Refuses what the schema does not allow, and makes sure of the time. */
static int prepare(struct edit *edit, const char *table)
{
    struct job *job = edit->job;
    const struct probe_request *request = &edit->request;
    int rc = table_rules_get(job, table, edit->arena, &edit->rules);
    if (rc == 0)
        rc = table_rules_check_writable(job, &edit->rules, edit->arena);
    struct slice family = {0};
    for (size_t i = 0; rc == 0 && i < request->column_count; i++) {
        if (request->columns[i].scope != SCOPE_ROW) {
            family = request->columns[i].family;
            rc = table_rules_check_family(job, &edit->rules, family, edit->arena);
        }
    }
    if (rc == 0)
        rc = table_check_cell(job->cluster, table, request->row, &(struct cell){0}, job->err);
    if (family.len == 0 && rc == 0 && edit->rules.schema.family_count > 0)
        family = edit->rules.schema.families[0].name;
    return rc < 0 || family.len == 0 ? rc : clock_measure(job, table, request->row, family, false);
}

static int run(struct edit *edit, const char *table)
{
    struct arena arena = {0};
    int rc = prepare(edit, table);
    for (unsigned round = 0; rc == VERDICT_NOT_APPLIED; round++) {
        arena_reset(&arena);
        if (round >= BACK_OFF_AFTER)
            rc = job_sleep(edit->job, steady_us() % MIN(round, BACK_OFF_MS_MAX));
        if (rc == 0)
            rc = attempt(edit, &arena);
    }
    arena_free(&arena);
    if (rc == -ENOENT || (rc == -EINVAL && edit->job->err->reason == REASON_NO_FAMILY))
        tables_forget(edit->job->cluster, table);
    return MIN(rc, 0);
}

/* ---- Mutations ---- */

static void ask_about(struct probe_request *request, struct column *columns, const struct column *column)
{
    if (request->column_count > 0) {
        const struct column *last = &columns[request->column_count - 1];
        if (last->scope == SCOPE_COLUMN && column->scope == SCOPE_COLUMN &&
            slice_equal(last->family, column->family) && slice_equal(last->qualifier, column->qualifier))
            return;
    }
    columns[request->column_count++] = *column;
}

static void describe_needs(const struct mutation *mutation, struct column *columns,
                           struct probe_request *request)
{
    *request = (struct probe_request){.row = mutation->row, .columns = columns, .newest_only = true};
    if (mutation->condition.kind != CONDITION_NONE && !column_is_scratch(&mutation->condition.column)) {
        ask_about(request, columns, &mutation->condition.column);
        request->values = PROBE_NEWEST_VALUES;
    }
    for (const struct operation *operation = mutation->operations;
         operation < mutation->operations + mutation->count; operation++) {
        if (column_is_scratch(&operation->column))
            continue;
        ask_about(request, columns, &operation->column);
        const bool writes = operation_writes(operation);
        request->writes |= writes;
        request->newest_only &= writes && (!operation->has_timestamp || operation->amend);
        if (operation->kind == OPERATION_SET_TTL ||
            (writes && operation->has_timestamp && operation->ttl_ms > 0))
            request->values = PROBE_ALL_VALUES;
        else if (writes && operation->kind != OPERATION_PUT)
            request->values = MAX(request->values, PROBE_NEWEST_VALUES);
    }
    request->newest_only &= request->column_count == 1;
}

static int check_scratch_condition(struct job *job, const char *table, const struct mutation *mutation,
                                   struct arena *arena)
{
    const struct condition *condition = &mutation->condition;
    if (condition->kind == CONDITION_NONE || !column_is_scratch(&condition->column))
        return 0;
    const struct cell *file;
    const int rc =
        scratch_find(job->cluster, table, mutation->row, condition->column.qualifier, arena, &file, job->err);
    return rc < 0 ? rc : condition_check(condition, file, job->err);
}

static int mutate_locked(struct job *job, const char *table, const struct mutation *mutation,
                         struct arena *arena)
{
    struct column *columns = ARENA_NEW(arena, struct column, mutation->count + 1);
    if (!columns)
        return error_no_memory(job->err);
    struct edit edit = {.job = job, .arena = arena, .mutation = mutation};
    describe_needs(mutation, columns, &edit.request);
    int rc = check_scratch_condition(job, table, mutation, arena);
    if (rc == 0)
        rc = edit.request.column_count > 0 ? run(&edit, table) : prepare(&edit, table);
    for (size_t i = 0; rc == 0 && i < mutation->count; i++)
        if (column_is_scratch(&mutation->operations[i].column))
            rc = scratch_apply(&job->cluster->scratch, table, mutation->row, &mutation->operations[i],
                               clock_steady_now(job->cluster), job->err);
    return rc;
}

int cluster_mutate(struct store *store, const char *table, const struct mutation *mutations, size_t count,
                   size_t *applied, struct call *call)
{
    struct arena arena = {0};
    int rc = 0;
    while (rc == 0 && *applied < count) {
        struct job job;
        struct row_lock lock = {.table = table, .row = mutations[*applied].row};
        rc = job_start_on(&job, store, table, call);
        if (rc == 0 && (rc = row_lock(&job, &lock)) == 0) {
            rc = mutate_locked(&job, table, &mutations[*applied], &arena);
            row_unlock(&job, &lock);
        }
        *applied += rc == 0;
        arena_reset(&arena);
    }
    arena_free(&arena);
    return rc;
}

/* ---- Moves ---- */

static int move_scratch_file(struct job *job, const struct place *from, const struct place *to,
                             bool keep_target, struct arena *arena)
{
    const struct cell *file;
    int rc =
        scratch_find(job->cluster, from->table, from->row, from->column.qualifier, arena, &file, job->err);
    if (rc < 0)
        return rc;
    if (!file)
        return error_set(job->err, -ENOENT, "there is no scratch file %s", SHOWN(from->column.qualifier));
    const struct operation operations[] = {
        {.kind = OPERATION_DELETE, .column = from->column},
        {.column = to->column, .value = file->value, .ttl_ms = ttl_left(file, clock_now(job->cluster))}};
    const struct mutation mutation = {
        to->row, operations, COUNT_OF(operations),
        .condition = {.kind = keep_target ? CONDITION_ABSENT : CONDITION_NONE, .column = to->column}};
    return mutate_locked(job, to->table, &mutation, arena);
}

static int move_cell(struct job *job, const struct place *from, const struct place *to, bool keep_target,
                     struct arena *arena)
{
    /* A scratch file ends with the mount, and the cell would then be lost. */
    if (column_is_scratch(&to->column))
        return error_set(job->err, -ENOTSUP, "on a cluster a cell cannot become a scratch file; copy it");
    const struct column columns[] = {from->column, to->column};
    struct edit edit = {.job = job,
                        .arena = arena,
                        .request = {from->row, columns, COUNT_OF(columns), .values = PROBE_ALL_VALUES},
                        .keep_target = keep_target};
    return run(&edit, from->table);
}

int cluster_move(struct store *store, const struct place *from, const struct place *to, bool keep_target,
                 struct call *call)
{
    if (from->column.scope != SCOPE_COLUMN || strcmp(from->table, to->table) != 0 ||
        !slice_equal(from->row, to->row))
        return error_set(
            &call->error, -ENOTSUP,
            "a cluster changes one row at a time, so only a cell can be moved, and only within its row");
    struct job job;
    struct row_lock lock = {.table = from->table, .row = from->row};
    int rc = job_start_on(&job, store, from->table, call);
    if (rc < 0 || (rc = row_lock(&job, &lock)) < 0)
        return rc;
    struct arena arena = {0};
    rc = (column_is_scratch(&from->column) ? move_scratch_file : move_cell)(&job, from, to, keep_target,
                                                                            &arena);
    arena_free(&arena);
    row_unlock(&job, &lock);
    return rc == -ECANCELED ? call->error.code = -EEXIST : rc;
}

/* ---- Admission ---- */

static int claim(struct store *store, const struct place *place, struct admission *admission,
                 struct call *call)
{
    struct outcome outcome = {0};
    const struct operation put = {.kind = OPERATION_PUT, .column = place->column, .outcome = &outcome};
    const struct mutation mutation = {place->row, &put, 1,
                                      .condition = {.kind = CONDITION_ABSENT, .column = place->column}};
    size_t applied = 0;
    const int rc = cluster_mutate(store, place->table, &mutation, 1, &applied, call);
    if (rc < 0)
        return rc == -ECANCELED ? call->error.code = -EEXIST : rc;
    admission->claimed = true;
    admission->claim_timestamp = outcome.timestamp;
    return 0;
}

static int rehearse(struct store *store, const struct place *place, bool exclusive, struct call *call)
{
    struct job job;
    struct arena arena = {0};
    const bool scratch = column_is_scratch(&place->column);
    struct edit edit = {.job = &job,
                        .arena = &arena,
                        .request = {.row = place->row, .columns = &place->column, .column_count = !scratch}};
    const struct mutation absent = {
        place->row,
        .condition = {.kind = exclusive ? CONDITION_ABSENT : CONDITION_NONE, .column = place->column}};
    int rc = job_start_on(&job, store, place->table, call);
    if (rc == 0)
        rc = prepare(&edit, place->table);
    if (rc == 0)
        rc = scratch ? table_check_enabled(&job, place->table)
                     : guard_rehearse(&job, place->table, place->row, &place->column, &arena);
    if (rc == 0)
        rc = check_scratch_condition(&job, place->table, &absent, &arena);
    arena_free(&arena);
    return rc == -ECANCELED ? call->error.code = -EEXIST : rc;
}

/* A cluster sets no room aside. `reserved_bytes` only tells that it has been asked. */
int cluster_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
                  struct admission *admission, struct call *call)
{
    struct cluster *cluster = cluster_of(store);
    const bool scratch = column_is_scratch(&place->column);
    const struct cell cell = {place->column.family, place->column.qualifier, .value = {.len = value_bytes}};
    int rc = table_check_cell(cluster, place->table, place->row, &cell, &call->error);
    if (rc == 0 && scratch)
        rc = scratch_check_room(&cluster->scratch, value_bytes, &call->error);
    if (rc == 0 && admission->reserved_bytes == 0)
        rc = exclusive && !scratch ? claim(store, place, admission, call)
                                   : rehearse(store, place, exclusive, call);
    if (rc == 0)
        admission->reserved_bytes = MAX(value_bytes, 1);
    return rc;
}
