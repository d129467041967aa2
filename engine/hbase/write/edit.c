#include "engine/hbase/write/edit.h"

#include "engine/base/escape.h"
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/write/conditional_send.h"
#include "engine/hbase/write/evicted_versions.h"
#include "engine/hbase/write/write_tokens.h"

#define FRUITLESS_MAX 100 /* refusals in a row, with no change to be seen */
#define BACK_OFF_AFTER 3
#define BACK_OFF_MS_MAX 8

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
        request->with_ttls |= writes;
        request->newest_only &= writes && (!operation->has_timestamp || operation->amend);
        if (operation->kind == OPERATION_SET_TTL ||
            (writes && operation->has_timestamp && !operation->amend && operation->ttl_ms > 0))
            request->values = PROBE_ALL_VALUES;
        else if (writes && operation->kind != OPERATION_PUT)
            request->values = MAX(request->values, PROBE_NEWEST_VALUES);
    }
    request->newest_only &= request->column_count == 1;
}

int edit_start(struct edit *edit, struct job *job, const struct mutation *mutation, struct arena *arena)
{
    *edit = (struct edit){.job = job, .arena = arena, .mutation = mutation};
    struct column *columns = ARENA_NEW(arena, struct column, mutation->count + 1);
    if (!columns)
        return error_no_memory(job->err);
    describe_needs(mutation, columns, &edit->request);
    return 0;
}

/* A user who may not see the schema may have a grant on single columns, until widen_sight finds otherwise. */
static void choose_sight(struct edit *edit)
{
    const bool has_labels = edit->job->cluster->has_labels;
    edit->request.sight = edit->rules.hidden ? SIGHT_COLUMN : has_labels ? SIGHT_NEWEST : SIGHT_ALL;
    edit->knows_sight = !edit->rules.hidden;
    if (has_labels) /* only a whole version tells that it has a label */
        edit->request.values = PROBE_ALL_VALUES;
}

/* Whoever may write a column that nobody would name in a grant has a grant on the whole family. */
static int widen_sight(struct edit *edit, struct arena *arena)
{
    struct probe_request *request = &edit->request;
    edit->knows_sight = true;
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column *column = &request->columns[i];
        if (column->scope == SCOPE_ROW)
            return 0;
        if (i > 0 && slice_equal(column->family, column[-1].family))
            continue;
        const struct column unnamed = {column->family, slice_of(CLOCK_QUALIFIER), SCOPE_COLUMN};
        const int rc = guard_rehearse(edit->job, edit->rules.table, request->row, &unnamed, arena);
        if (rc < 0)
            return rc == -EACCES ? 0 : rc;
    }
    request->sight = edit->job->cluster->has_labels ? SIGHT_NEWEST : SIGHT_ALL;
    return 0;
}

int edit_prepare(struct edit *edit, const char *table)
{
    struct job *job = edit->job;
    const struct probe_request *request = &edit->request;
    int rc = table_rules_get(job, table, edit->arena, &edit->rules);
    if (rc == 0)
        rc = table_rules_check_writable(job, &edit->rules, edit->arena);
    choose_sight(edit);
    struct slice family = {0};
    for (size_t i = 0; rc == 0 && i < request->column_count; i++) {
        if (request->columns[i].scope != SCOPE_ROW) {
            family = request->columns[i].family;
            rc = table_rules_check_family(job, &edit->rules, family, edit->arena);
        }
    }
    if (rc == 0 && request->column_count > 1)
        rc = table_rules_check_named_columns(&edit->rules, request->columns, request->column_count, job->err);
    if (rc == 0)
        rc = table_check_cell(job->cluster, table, request->row, &(struct cell){0}, job->err);
    if (family.len == 0 && rc == 0 && edit->rules.schema.family_count > 0)
        family = edit->rules.schema.families[0].name;
    return rc < 0 || family.len == 0 ? rc : clock_measure(job, table, request->row, family, false);
}

static int make_plan(struct edit *edit, struct plan *plan)
{
    const struct mutation *mutation = edit->mutation;
    if (!mutation && edit->request.column_count == 1)
        return plan_rehearsal(plan, edit->request.columns);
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

int edit_plan(struct edit *edit, struct probe probe, struct arena *arena, struct plan *out)
{
    struct cluster *cluster = edit->job->cluster;
    *out = (struct plan){.cluster = cluster,
                         .table = edit->rules.table,
                         .row = edit->request.row,
                         .probe = probe,
                         .now = clock_now(cluster),
                         .token = lineage_token(cluster->client_id, cluster->serial++),
                         .arena = arena,
                         .err = edit->job->err};
    int rc = make_plan(edit, out);
    if (rc == 0)
        rc = plan_finish(out);
    edit->request.all_marks |= rc == PLAN_NEEDS_ALL_MARKS;
    if (rc == PLAN_NEEDS_ALL_VALUES)
        edit->request.values = PROBE_ALL_VALUES;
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
    if (edit->fruitless <= FRUITLESS_MAX)
        return VERDICT_NOT_APPLIED;
    /* A write's condition sees every cell, also those that the probe was not shown. */
    if (edit->job->cluster->has_labels || edit->rules.hidden)
        return error_set(
            edit->job->err, -EACCES,
            "the change would touch a cell of row %s that a visibility label or a grant hides from "
            "this user",
            SHOWN(edit->request.row));
    return error_set(edit->job->err, -EIO,
                     "the cluster keeps refusing the change to row %s, though the row stays the same",
                     SHOWN(edit->request.row));
}

/* Returns a verdict or an error. */
static int carry_out(struct edit *edit, const struct plan *plan)
{
    struct job *job = edit->job;
    if (plan_is_empty(plan))
        return VERDICT_APPLIED;
    const int rc = guard_send(job, &edit->rules, &edit->request, plan, false);
    if (rc != VERDICT_APPLIED || plan->suspects.len == 0 ||
        suspects_hide(job, plan->table, buffer_slice(&plan->suspects), plan->arena) == 0)
        return rc;
    error_prefix(job->err, "the change was applied, but a version that it pushed out may return");
    return error_outcome_unknown(job->err);
}

static int attempt(struct edit *edit, struct arena *arena)
{
    struct probe probe;
    struct plan plan;
    int rc = edit->request.all_marks && !edit->knows_sight ? widen_sight(edit, arena) : 0;
    if (rc == 0)
        rc = probe_rows(edit->job, &edit->rules, &edit->request, 1, arena, &probe);
    if (rc != 0)
        return rc;
    rc = edit_plan(edit, probe, arena, &plan);
    if (rc >= 0)
        rc = rc > 0 ? VERDICT_NOT_APPLIED : carry_out(edit, &plan);
    plan_free(&plan);
    return rc == VERDICT_NOT_APPLIED ? note_refusal(edit, &probe) : rc;
}

int edit_run(struct edit *edit)
{
    struct arena arena = {0};
    int rc = VERDICT_NOT_APPLIED;
    for (unsigned round = 0; rc == VERDICT_NOT_APPLIED; round++) {
        arena_reset(&arena);
        if (round >= BACK_OFF_AFTER)
            rc = job_sleep(edit->job, steady_us() % MIN(round, BACK_OFF_MS_MAX));
        if (rc == 0)
            rc = attempt(edit, &arena);
    }
    arena_free(&arena);
    if (rc == -ENOENT || (rc == -EINVAL && edit->job->err->reason == REASON_NO_FAMILY))
        tables_forget(edit->job->cluster, edit->rules.table);
    return MIN(rc, 0);
}
