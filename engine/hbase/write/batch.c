#include "engine/hbase/write/batch.h"

#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/write/conditional_send.h"
#include "engine/hbase/write/edit.h"
#include "engine/hbase/write/row_lock.h"

#define MUTATIONS_MAX 128 /* the server syncs its log for each, and must answer in time */
#define VALUE_BYTES_MAX (2 * MIB)

struct batch {
    struct job *job;
    struct arena *arena;
    struct edit *edits;
    struct plan *plans; /* one without a table leaves its edit to be run alone */
    size_t count;
    size_t done;
};

/* ---- What can go together ---- */

/* The server goes on after a change whose row is no longer as it was probed. So it must be one that is not
 * refused for what the row then holds. */
static bool is_plain(const struct mutation *mutation)
{
    for (size_t i = 0; i < mutation->count; i++) {
        const struct operation *operation = &mutation->operations[i];
        if (column_is_scratch(&operation->column) ||
            (operation_writes(operation) && operation->kind != OPERATION_PUT))
            return false;
    }
    return mutation->count > 0 && mutation->condition.kind == CONDITION_NONE;
}

static bool columns_overlap(const struct column *a, const struct column *b)
{
    return a->scope != SCOPE_COLUMN || b->scope != SCOPE_COLUMN ||
           (slice_equal(a->family, b->family) && slice_equal(a->qualifier, b->qualifier));
}

/* Whether one may change what is probed for the other. */
static bool interfere(const struct mutation *a, const struct mutation *b)
{
    if (!slice_equal(a->row, b->row))
        return false;
    if (a->count > PROBE_COLUMNS_MAX || b->count > PROBE_COLUMNS_MAX)
        return true;
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (columns_overlap(&a->operations[i].column, &b->operations[j].column))
                return true;
    return false;
}

size_t batch_length(const struct mutation *mutations, size_t count)
{
    size_t length = 0;
    for (size_t bytes = 0; length < MIN(count, MUTATIONS_MAX) && bytes < VALUE_BYTES_MAX; length++) {
        const struct mutation *next = &mutations[length];
        if (!is_plain(next))
            return length;
        for (size_t i = 0; i < length; i++)
            if (interfere(&mutations[i], next))
                return length;
        for (size_t i = 0; i < next->count; i++)
            bytes += next->operations[i].value.len;
    }
    return length;
}

/* ---- Planning ---- */

/* Ends the batch before a mutation that is refused. That one then comes first in the next, and fails it. */
static int prepare(struct batch *batch, const char *table, const struct mutation *mutations)
{
    for (size_t i = 0; i < batch->count; i++) {
        int rc = edit_start(&batch->edits[i], batch->job, &mutations[i], batch->arena);
        if (rc == 0)
            rc = edit_prepare(&batch->edits[i], table);
        if (rc < 0) {
            batch->count = i;
            return i == 0 ? rc : 0;
        }
    }
    return 0;
}

static int make_plans(struct batch *batch)
{
    struct probe_request *requests = ARENA_NEW(batch->arena, struct probe_request, batch->count);
    struct probe *probes = ARENA_NEW(batch->arena, struct probe, batch->count);
    if (!requests || !probes)
        return error_no_memory(batch->job->err);
    for (size_t i = 0; i < batch->count; i++) {
        requests[i] = batch->edits[i].request;
        requests[i].with_ttls = false; /* the old values of so many could be huge */
    }
    const int rc =
        probe_rows(batch->job, &batch->edits[0].rules, requests, batch->count, batch->arena, probes);
    if (rc < 0) /* alone, they show which of them it is that the cluster refuses */
        return rc == -EINVAL || rc == -EACCES || rc == -ENOENT ? 0 : rc;
    for (size_t i = 0; i < batch->count; i++) {
        struct plan *plan = &batch->plans[i];
        if (edit_plan(&batch->edits[i], probes[i], batch->arena, plan) != 0 || plan->suspects.len > 0) {
            plan_free(plan);
            *plan = (struct plan){0};
        }
    }
    return 0;
}

/* ---- Sending ---- */

static int see_through(struct batch *batch, size_t index, enum verdict verdict)
{
    struct edit *edit = &batch->edits[index];
    int rc = (int)verdict;
    if (verdict == VERDICT_NOT_SENT || verdict == VERDICT_IN_DOUBT)
        rc = guard_send(batch->job, &edit->rules, &edit->request, &batch->plans[index],
                        verdict == VERDICT_IN_DOUBT);
    return rc == VERDICT_NOT_APPLIED ? edit_run(edit) : MIN(rc, 0);
}

static int fail_amid(int rc, const enum verdict *later, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (later[i] == VERDICT_APPLIED || later[i] == VERDICT_IN_DOUBT) {
            error_prefix(err, "up to %zu of the changes after this one may have been applied", count);
            return error_outcome_unknown(err);
        }
    }
    return rc;
}

/* Applies the next change, with the planned ones that follow it in its region. */
static int apply_run(struct batch *batch)
{
    struct job *job = batch->job;
    const struct plan *plans = &batch->plans[batch->done];
    enum verdict verdicts[MUTATIONS_MAX];
    struct region region;
    size_t count = 0;
    job_renew(job);
    if (!plan_is_empty(plans)) {
        const int rc = region_find(job, plans->table, plans->row, SIDE_AT, batch->arena, &region);
        if (rc < 0 && !is_setback(rc))
            return rc;
        while (rc == 0 && batch->done + count < batch->count && !plan_is_empty(&plans[count]) &&
               key_range_holds(region.range, plans[count].row))
            count++;
    }
    if (count > 0)
        guard_send_all(job, &region, plans, count, verdicts);
    else
        verdicts[count++] = plans->table && plan_is_empty(plans) ? VERDICT_APPLIED : VERDICT_NOT_APPLIED;
    for (size_t i = 0; i < count; i++, batch->done++) {
        const int rc = see_through(batch, batch->done, verdicts[i]);
        if (rc < 0)
            return fail_amid(rc, verdicts + i + 1, count - i - 1, job->err);
    }
    return 0;
}

int batch_apply(struct job *job, const char *table, const struct mutation *mutations, size_t count,
                struct arena *arena, size_t *applied)
{
    struct batch batch = {job, arena, ARENA_NEW(arena, struct edit, count),
                          ARENA_NEW(arena, struct plan, count), .count = count};
    struct slice *rows = ARENA_NEW(arena, struct slice, count);
    if (!batch.edits || !batch.plans || !rows)
        return error_no_memory(job->err);
    for (size_t i = 0; i < count; i++)
        rows[i] = mutations[i].row;
    struct row_lock lock = {table, rows, .count = count};
    int rc = row_lock(job, &lock);
    if (rc < 0)
        return rc;
    rc = prepare(&batch, table, mutations);
    if (rc == 0)
        rc = make_plans(&batch);
    while (rc == 0 && batch.done < batch.count)
        rc = apply_run(&batch);
    row_unlock(job, &lock);
    for (size_t i = 0; i < count; i++)
        plan_free(&batch.plans[i]);
    *applied += batch.done;
    return rc;
}
