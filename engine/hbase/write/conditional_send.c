#include "engine/hbase/write/conditional_send.h"

#include <assert.h>

#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/write/write_tokens.h"
#include "engine/hbase_protocol/filter_encode.h"

/* ---- The condition: the row is as it was probed ---- */

static Pb__Condition value_condition(struct slice row, const struct column *column,
                                     Pb__JavaObject *comparator)
{
    return (Pb__Condition){MESSAGE(condition),      .row = wire_bytes(row),
                           .has_family = true,      .family = wire_bytes(column->family),
                           .has_qualifier = true,   .qualifier = wire_bytes(column->qualifier),
                           .has_relation = true,    .relation = wire_relation(RELATION_EQUAL),
                           .comparator = comparator};
}

static bool has_put(struct marks marks)
{
    for (size_t i = 0; i < marks.count; i++)
        if (marks.items[i].type == CELL_PUT)
            return true;
    return false;
}

static void add_newest_is(struct junction *all, const struct history *history, struct arena *arena)
{
    const struct column *column = &history->column;
    const struct cell *newest = &history->stored[0].cell;
    junction_add(all, family_is(column->family, arena));
    junction_add(all,
                 (has_put(history->of_family) ? qualifier_is : seek_qualifier)(column->qualifier, arena));
    junction_add(all, first_column_once(arena));
    junction_add(all, timestamp_among(&newest->timestamp, 1, arena));
    /* A version can be replaced at its timestamp. */
    if (history->tested)
        junction_add(all, value_is(NULL, newest->value, arena));
}

static Pb__JavaObject within(const struct column *column, struct arena *arena)
{
    struct junction both = {.kind = JUNCTION_AND};
    junction_add(&both, family_is(column->family, arena));
    if (column->scope == SCOPE_COLUMN)
        junction_add(&both, qualifier_is(column->qualifier, arena));
    return junction_filter(&both, arena);
}

static Pb__JavaObject has_timestamp_of(const struct history *histories, size_t count, struct arena *arena)
{
    struct buffer known = {0};
    for (const struct history *history = histories; history < histories + count; history++)
        for (size_t i = 0; i < history->stored_count; i++)
            buffer_add(&known, slice_at(&history->stored[i].cell.timestamp, sizeof(int64_t)));
    const Pb__JavaObject filter =
        timestamp_among(BUFFER_ITEMS(&known, int64_t), BUFFER_COUNT(&known, int64_t), arena);
    arena->failed |= known.failed;
    buffer_free(&known);
    return filter;
}

/* Passes the versions that were probed. A move keeps timestamps, so each column has its own, unless they are
 * too many for a filter that every cell must go through. */
static Pb__JavaObject is_known(const struct probe *probe, struct arena *arena)
{
    if (probe->count > JUNCTION_MAX)
        return has_timestamp_of(probe->histories, probe->count, arena);
    struct junction any = {.kind = JUNCTION_OR};
    for (size_t i = 0; i < probe->count; i++) {
        struct junction both = {.kind = JUNCTION_AND};
        if (probe->histories[i].stored_count == 0)
            continue;
        junction_add(&both, within(&probe->histories[i].column, arena));
        junction_add(&both, has_timestamp_of(&probe->histories[i], 1, arena));
        junction_add(&any, junction_filter(&both, arena));
    }
    return junction_filter(&any, arena);
}

/* A filter can say no more of several columns than that they have gained no timestamp, and kept their values.
 */
static void add_nothing_new(struct junction *all, const struct probe *probe, struct arena *arena)
{
    struct junction scope = {.kind = JUNCTION_OR};
    for (size_t i = 0; i < probe->scope_count; i++)
        junction_add(&scope, within(&probe->scope[i], arena));
    if (scope.count > 0)
        junction_add(all, junction_filter(&scope, arena));

    junction_add(all, every_cell(is_known(probe, arena), arena));

    for (const struct history *history = probe->histories; history < probe->histories + probe->count;
         history++)
        if (history->tested && history->stored_count > 0 && all->count < JUNCTION_MAX)
            junction_add(all, value_is(&history->column, history->stored[0].cell.value, arena));
}

/* No filter passes an absent column, and a write has only one condition. This is the column that gets it, or
 * NULL if a filter will do. */
static const struct history *absent_witness(const struct probe *probe)
{
    const struct history *witness = NULL;
    bool any_stored = false;
    for (const struct history *history = probe->histories; history < probe->histories + probe->count;
         history++) {
        any_stored |= history->stored_count > 0;
        if (history->stored_count == 0 && history->tested && (!witness || history->must_be_absent))
            witness = history;
    }
    return witness || any_stored ? witness : probe->histories;
}

/* "Does not exist" also passes an empty cell. An increment fails on one, and takes the batch with it; on an
 * absent column it writes a cell that the put then replaces. */
static void add_tripwire(struct multi *multi, struct buffer *cells, const struct plan *plan,
                         const struct history *history)
{
    static const uint8_t zero[8];
    if (!history->must_be_absent || history->count == 0)
        return;
    struct key_value increment = {.row = plan->row, .cell = history->versions[0].cell, .type = CELL_PUT};
    increment.cell.value = slice_at(zero, sizeof zero);
    key_value_add(cells, &increment);
    multi_add_mutation(multi, MUTATION_INCREMENT, plan->row, 1);
}

static Pb__Condition condition_of(const struct plan *plan, const struct history *absent)
{
    struct arena *arena = plan->arena;
    if (absent) {
        Pb__JavaObject *nothing = ARENA_NEW(arena, Pb__JavaObject, 1);
        if (nothing)
            *nothing = binary_comparator(slice_of(""), arena);
        return value_condition(plan->row, &absent->column, nothing);
    }
    struct junction all = {.kind = JUNCTION_AND};
    if (plan->probe.scope_count == 1 && plan->probe.scope[0].scope == SCOPE_COLUMN)
        add_newest_is(&all, plan->probe.histories, arena);
    else
        add_nothing_new(&all, &plan->probe, arena);
    return (Pb__Condition){MESSAGE(condition), .row = wire_bytes(plan->row),
                           .filter = junction_field(&all, arena)};
}

/* Permissions go with a mutation, so each run of cells that have the same ones gets a mutation of its own. */
static void add_puts(struct multi *multi, const struct plan *plan)
{
    const struct slice *grants = BUFFER_ITEMS(&plan->grants, struct slice);
    for (size_t first = 0, end = 0; first < plan->put_count; first = end) {
        while (end < plan->put_count && slice_equal(grants[first], grants[end]))
            end++;
        multi_add_mutation(multi, MUTATION_PUT, plan->row, end - first);
        if (grants[first].len > 0)
            multi_grant(multi, grants[first], plan->arena);
    }
}

/* Adds its cells to `cells`. NULL for want of memory. */
static struct multi *guarded(const struct plan *plan, struct buffer *cells)
{
    struct multi *multi = multi_new(2 + plan->put_count, plan->arena);
    Pb__Condition *condition = ARENA_NEW(plan->arena, Pb__Condition, 1);
    if (!multi || !condition)
        return NULL;
    assert(plan->probe.histories);
    const struct history *absent = absent_witness(&plan->probe);
    *condition = condition_of(plan, absent);
    multi->region.condition = condition;
    multi->region.atomic = true;
    if (absent)
        add_tripwire(multi, cells, plan, absent);
    if (plan->marker_count > 0)
        multi_add_mutation(multi, MUTATION_DELETE, plan->row, plan->marker_count);
    add_puts(multi, plan);
    buffer_add(cells, buffer_slice(&plan->markers));
    buffer_add(cells, buffer_slice(&plan->puts));
    return cells->failed ? NULL : multi;
}

static int send_guarded(struct job *job, const struct plan *plan)
{
    struct buffer cells = {0};
    struct multi *multi = guarded(plan, &cells);
    const int rc =
        multi ? multi_call(job, plan->table, plan->row, multi, buffer_slice(&cells), plan->arena, NULL)
              : error_no_memory(job->err);
    buffer_free(&cells);
    const bool tripped = rc == -EINVAL && strstr(job->err->message, "not a long");
    return tripped ? VERDICT_NOT_APPLIED : rc;
}

static enum verdict verdict_of(const struct job *job, int rc)
{
    return rc >= 0 ? (enum verdict)rc : job->in_doubt ? VERDICT_IN_DOUBT : VERDICT_NOT_SENT;
}

void guard_send_all(struct job *job, const struct region *region, const struct plan *plans, size_t count,
                    enum verdict *verdicts)
{
    struct arena *arena = plans[0].arena;
    struct buffer cells = {0};
    struct multi **multis = ARENA_NEW(arena, struct multi *, count);
    bool whole = multis != NULL;
    for (size_t i = 0; whole && i < count; i++)
        whole = (multis[i] = guarded(&plans[i], &cells)) != NULL;
    struct reply reply;
    job->in_doubt = false;
    const int rc =
        whole ? multi_send_all(job, region, multis, count, buffer_slice(&cells), arena, &reply) : -ENOMEM;
    buffer_free(&cells);
    for (size_t i = 0; i < count; i++) {
        /* The server goes on after a failure, so each has its own doubt. */
        struct job own = *job;
        verdicts[i] = verdict_of(&own, rc < 0 ? rc : multi_outcome(&own, multis[i], &reply, NULL));
    }
}

/* ---- Doubt: an attempt went unanswered, and the next found the row changed. By whom? ---- */

enum evidence {
    EVIDENCE_NONE, /* all that we would have done has been overwritten or deleted since */
    EVIDENCE_FOR,
    EVIDENCE_AGAINST,
};

/* Whether a version at that timestamp would be among the stored ones, had it been written. */
static bool would_show(const struct history *history, const struct cell *cell, int64_t now)
{
    const size_t count = history->stored_count;
    const bool has_room = !family_is_hidden(history->family) && count < history->family->versions;
    return !history_masks(history, cell->timestamp) && cell->expires > now + 1000 &&
           (has_room || count == 0 || history->stored[count - 1].cell.timestamp <= cell->timestamp);
}

static enum evidence evidence_of_write(const struct plan *plan, const struct version *ours,
                                       const struct history *after, int64_t now)
{
    int64_t our_root;
    int64_t root;
    const bool has_token = lineage_has(ours->lineage, plan->token) && lineage_root(ours->lineage, &our_root);
    for (size_t i = 0; has_token && i < after->stored_count; i++)
        if (lineage_has(after->stored[i].lineage, plan->token))
            return EVIDENCE_FOR;
    const struct version *there = version_at(after->stored, after->stored_count, ours->cell.timestamp);
    if (!has_token && there && slice_equal(there->cell.value, ours->cell.value) &&
        there->cell.expires == ours->cell.expires)
        return EVIDENCE_FOR;
    if (would_show(after, &ours->cell, now))
        return EVIDENCE_AGAINST;
    if (after->stored_count == 0 || !lineage_root(after->stored[0].lineage, &root))
        return EVIDENCE_NONE;
    /* An unbroken line of appends or counts leads back past the place where ours would stand. */
    if (has_token)
        return root == our_root && lineage_is_whole(after->stored[0].lineage) ? EVIDENCE_AGAINST
                                                                              : EVIDENCE_NONE;
    return root >= 0 && root < ours->cell.timestamp ? EVIDENCE_AGAINST : EVIDENCE_NONE;
}

static enum evidence evidence_of_removal(const struct history *before, const struct history *after)
{
    int64_t root;
    for (size_t i = 0; i < before->stored_count; i++) {
        const int64_t timestamp = before->stored[i].cell.timestamp;
        if (!version_at(before->versions, before->count, timestamp) &&
            version_at(after->stored, after->stored_count, timestamp))
            return EVIDENCE_AGAINST;
    }
    const bool built_on = before->count == 0 && before->stored_count > 0 && after->stored_count > 0 &&
                          lineage_root(after->stored[0].lineage, &root) &&
                          !history_masks(after, before->stored[0].cell.timestamp);
    return built_on ? EVIDENCE_AGAINST : EVIDENCE_NONE;
}

/* NULL if the plan writes nothing to the column. */
static const struct version *newest_written(const struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        if (history->versions[i].fresh)
            return &history->versions[i];
    return NULL;
}

/* Returns a verdict, or -1 if the row does not tell. */
static int weigh(const struct plan *plan, const struct probe *present, int64_t now)
{
    bool against = false;
    bool in_favour = false;
    bool depends = plan->conditional;
    for (size_t i = 0; i < plan->probe.count; i++) {
        const struct history *before = &plan->probe.histories[i];
        const struct history *after = probe_history(present, &before->column);
        const struct version *ours = newest_written(before);
        if (!after || before->capacity == 0)
            continue;
        const bool has_token = ours && lineage_has(ours->lineage, plan->token);
        const enum evidence evidence = ours ? evidence_of_write(plan, ours, after, now) : EVIDENCE_NONE;
        if (has_token && evidence == EVIDENCE_FOR)
            return VERDICT_APPLIED;
        depends |= has_token;
        in_favour |= evidence == EVIDENCE_FOR;
        against |= evidence == EVIDENCE_AGAINST || (before->removed && evidence_of_removal(before, after));
    }
    if (against)
        return VERDICT_NOT_APPLIED;
    /* A plain write or delete that left no trace is as good as applied just before what came next. */
    return in_favour || !depends ? VERDICT_APPLIED : -1;
}

static int probe_again(struct job *job, const struct table_rules *rules, const struct probe_request *request,
                       struct arena *arena, struct probe *present)
{
    struct probe_request everything = *request;
    everything.values = PROBE_ALL_VALUES;
    everything.newest_only = false;
    everything.all_marks = true;
    return probe_rows(job, rules, &everything, 1, arena, present);
}

static int refuse_to_guess(struct job *job)
{
    return error_set(job->err, -EIO, "another client has overwritten or deleted the cell meanwhile");
}

static int settle(struct job *job, const struct table_rules *rules, const struct probe_request *request,
                  const struct plan *plan)
{
    struct probe present;
    const int rc = probe_again(job, rules, request, plan->arena, &present);
    if (rc < 0)
        return rc;
    const int verdict = weigh(plan, &present, clock_now(job->cluster));
    if (verdict < 0)
        return refuse_to_guess(job);
    job->cluster->settled_doubts++;
    return verdict;
}

/* A column is also absent once another client has made and deleted it, and that marker hides our version. So
 * a write that counted on the absence looks again. Nothing tells such a marker from a later one. */
static int confirm_creation(struct job *job, const struct table_rules *rules, const struct plan *plan)
{
    const struct history *absent = absent_witness(&plan->probe);
    const struct history *made = absent && absent->tested ? absent : plan->moved_to;
    const struct version *ours = made ? newest_written(made) : NULL;
    if (!ours)
        return VERDICT_APPLIED;
    const struct probe_request request = {
        .row = plan->row, .columns = &made->column, .column_count = 1, .newest_only = true};
    struct probe present;
    int rc = probe_rows(job, rules, &request, 1, plan->arena, &present);
    if (rc == 0 && history_masks(present.histories, ours->cell.timestamp)) {
        rc = probe_again(job, rules, &request, plan->arena, &present);
        if (rc == 0 && evidence_of_write(plan, ours, present.histories, plan->now) != EVIDENCE_FOR)
            rc = refuse_to_guess(job);
    }
    return rc < 0 ? rc : VERDICT_APPLIED;
}

/* Every attempt sends the same cells under the same condition, so even one that arrives late does no harm. */
int guard_send(struct job *job, const struct table_rules *rules, const struct probe_request *request,
               const struct plan *plan, bool in_doubt)
{
    job->in_doubt = in_doubt;
    int rc = send_guarded(job, plan);
    if (rc == VERDICT_APPLIED)
        rc = confirm_creation(job, rules, plan);
    else if (!job->in_doubt)
        return rc;
    else if (rc == VERDICT_NOT_APPLIED)
        rc = settle(job, rules, request, plan);
    if (rc >= 0)
        return rc;
    job->cluster->unknown_outcomes++;
    error_prefix(job->err, "it is unknown whether the change was applied");
    return error_outcome_unknown(job->err);
}

int guard_rehearse(struct job *job, const char *table, struct slice row, const struct column *column,
                   struct arena *arena)
{
    const uint64_t unheard_of[] = {job->cluster->client_id, job->cluster->serial++};
    Pb__JavaObject comparator = binary_comparator(slice_at(unheard_of, sizeof unheard_of), arena);
    Pb__Condition condition = value_condition(row, column, &comparator);
    Pb__Mutation put = {MESSAGE(mutation), .row = wire_bytes(row), .kind = MUTATION_PUT, .cell_count = 1};
    Pb__RegionName name;
    const Pb__MutateRequest message = {MESSAGE(mutate_request), .region = &name, .mutation = &put,
                                       .condition = &condition};
    struct buffer cells = {0};
    const struct key_value empty = bare_key(row, column, CELL_PUT, 0);
    key_value_add(&cells, &empty);
    const struct request request = {SERVICE_CLIENT, "Mutate", &message.base, buffer_slice(&cells),
                                    TYPE_OF(empty)};
    if (cells.failed)
        arena->failed = true;
    struct region region;
    struct reply reply;
    const int rc = region_call(job, table, row, &request, &region, &name, arena, &reply);
    buffer_free(&cells);
    return rc;
}
