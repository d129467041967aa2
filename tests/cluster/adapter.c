#include "tests/cluster/adapter.h"
#include "engine/open/open.h"
#include "tests/support/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/scratch_store.h"

#define HOUR_MS INT64_C(3600000)
#define NEAR_MS 30000 /* a history draws times within this of its clock */
#define RAISE_MS 1000 /* how far the cluster may raise a timestamp to pass others */

void *own_copy(struct model_run *run, const void *items, size_t size)
{
    return (void *)arena_copy(&run->arena, slice_at(items, size)).data;
}

static bool is_scratch(const struct column *column)
{
    return column->scope != SCOPE_ROW && slice_is(column->family, SCRATCH_FAMILY);
}

/* ---- Stretching time ---- */

/* The odd minutes keep a sum of a time and a TTL away from now. */
static int64_t stretch_ttl(int64_t ms)
{
    return ms == 0 || ms == NEVER ? ms : ms * HOUR_MS + HOUR_MS / 3;
}

static int64_t stretch_time(const struct reference *table, int64_t time)
{
    for (size_t i = 0; i < ENTRY_COUNT(&table->entries); i++)
        if (ENTRIES(&table->entries)[i].cell.timestamp == time)
            return time;
    const int64_t distance = time - table->now;
    return llabs(distance) > NEAR_MS ? time : table->now + (distance == 0 ? -1 : distance) * HOUR_MS;
}

/* Nothing follows such an operation, since it would name the old timestamps in vain. */
static bool may_raise(const struct operation *operation)
{
    return operation->kind == OPERATION_SET_TTL || operation->amend;
}

static struct mutation stretch_mutation(struct model_run *run, const struct reference *table,
                                        struct mutation mutation)
{
    struct operation *operations = own_copy(run, mutation.operations, mutation.count * sizeof *operations);
    mutation.operations = operations;
    for (size_t i = 0; i < mutation.count; i++) {
        struct operation *operation = &operations[i];
        operation->timestamp = stretch_time(table, operation->timestamp);
        operation->ttl_ms = stretch_ttl(operation->ttl_ms);
        if (is_scratch(&operation->column) && operation_writes(operation) &&
            operation->kind > OPERATION_APPEND)
            operation->kind = OPERATION_PUT;
        if (may_raise(operation))
            mutation.count = i + 1;
    }
    return mutation;
}

/* A cluster has its own bounds for sizes, and lacks some codecs. */
void stretch_schema(struct model_run *run, struct action *action)
{
    action->settings[0].name = NULL;
    for (struct family_plan *plan = action->families; plan < action->families + FAMILY_COUNT; plan++) {
        struct setting *kept = plan->settings;
        plan->rules.ttl_ms = stretch_ttl(plan->rules.ttl_ms);
        for (const struct setting *setting = plan->settings; setting->name; setting++)
            if (strstr(setting->name, "VERSIONS") || strcmp(setting->name, "BLOOMFILTER") == 0)
                *kept++ = *setting;
        char seconds[24];
        (void)snprintf(seconds, sizeof seconds, "%" PRId64, MIN(plan->rules.ttl_ms / 1000, INT32_MAX));
        *kept++ = (struct setting){"TTL", arena_text(&run->arena, slice_of(seconds))};
        kept->name = NULL;
    }
}

/* ---- Writes ---- */

static bool has_version(const struct reference *table, const struct reference_entry *entry)
{
    for (size_t i = 0; i < ENTRY_COUNT(&table->entries); i++) {
        const struct reference_entry *old = &ENTRIES(&table->entries)[i];
        if (old->cell.timestamp == entry->cell.timestamp && old->cell.expires == entry->cell.expires &&
            slice_equal(old->row, entry->row) && cell_compare_column(&old->cell, &entry->cell) == 0 &&
            slice_equal(old->cell.value, entry->cell.value))
            return true;
    }
    return false;
}

static void adopt(int64_t *expected, int64_t got, int64_t slack_ms)
{
    if (*expected != NEVER && got != NEVER && got > *expected - RAISE_MS && got - *expected < slack_ms)
        *expected = got;
}

/* Takes over the times of the versions that are new since `before`, and then compares all. */
static bool reconcile(struct model_run *run, size_t index, const struct reference *before,
                      struct key_range range, int64_t raise_ms)
{
    struct reference *table = &run->world.tables[index];
    const int64_t slack_ms = store_now(run->store) - table->now + RAISE_MS;
    const struct scan scan = {.range = range, .selection = {.scratch = true, .versions = ALL_VERSIONS}};
    struct cursor *cursor;
    if (!run_expect(run, "store_scan", store_scan(run->store, model_table(index), &scan, &cursor, &run->call),
                    0))
        return false;
    size_t at = 0;
    while (at < ENTRY_COUNT(&table->entries) && !key_range_holds(range, ENTRIES(&table->entries)[at].row))
        at++;
    for (struct rows batch; cursor_next(cursor, &batch, &run->call) > 0;) {
        for (const struct row *row = batch.rows; row < batch.rows + batch.count; row++) {
            for (size_t i = 0; i < row->count && at < ENTRY_COUNT(&table->entries); i++) {
                struct reference_entry *entry = &ENTRIES(&table->entries)[at++];
                if (raise_ms == 0 && has_version(before, entry))
                    continue;
                adopt(&entry->cell.timestamp, row->cells[i].timestamp, MAX(slack_ms, raise_ms));
                adopt(&entry->cell.expires, row->cells[i].expires, slack_ms);
            }
        }
    }
    cursor_close(cursor);
    return check_table(run, index, range);
}

static struct key_range row_range(struct model_run *run, struct slice key)
{
    return (struct key_range){key, key_successor(key, &run->scratch)};
}

static bool was_refused_for_a_timestamp(const struct model_run *run, int rc)
{
    return rc == -EBUSY && (strstr(run->call.error.message, "major_compact") ||
                            strstr(run->call.error.message, "a later timestamp"));
}

static size_t stretch_mutations(struct model_run *run, const struct action *action,
                                struct mutation *mutations, bool *raises)
{
    size_t count = 0;
    for (bool last = false; !last && count < action->count; count++) {
        mutations[count] = stretch_mutation(run, &run->world.tables[action->table], action->mutations[count]);
        const struct operation *final = &mutations[count].operations[mutations[count].count - 1];
        last = *raises = may_raise(final);
    }
    return count;
}

static bool has_timestamp(const struct mutation *mutation)
{
    for (size_t i = 0; i < mutation->count; i++)
        if (operation_writes(&mutation->operations[i]) && mutation->operations[i].has_timestamp &&
            !mutation->operations[i].amend)
            return true;
    return false;
}

static bool play_series(struct model_run *run, const struct action *action, const struct reference *before)
{
    struct mutation *mutations = ARENA_NEW(&run->scratch, struct mutation, action->count);
    bool raises = false;
    size_t count = stretch_mutations(run, action, mutations, &raises);
    const struct key_range range = count == 1 ? row_range(run, mutations[0].row) : (struct key_range){0};
    size_t applied;
    int rc = store_mutate(run->store, model_table(action->table), mutations, count, &applied, &run->call);
    if (was_refused_for_a_timestamp(run, rc) && has_timestamp(&mutations[applied])) {
        count = applied;
        rc = 0;
    }
    int expected = 0;
    size_t expected_applied = 0;
    for (size_t i = 0; expected == 0 && i < count; i++) {
        struct outcome *outcomes = ARENA_NEW(&run->scratch, struct outcome, mutations[i].count);
        expected = reference_mutate(&run->world.tables[action->table], &mutations[i], outcomes, &run->arena);
        expected_applied += expected == 0;
    }
    return run_expect(run, "store_mutate", rc, expected) &&
           (applied == expected_applied ||
            run_fail(run, "%zu mutations were applied, not %zu", applied, expected_applied)) &&
           reconcile(run, action->table, before, range, raises ? NEVER : 0);
}

static bool play_move_in_row(struct model_run *run, const struct action *action,
                             const struct reference *before)
{
    struct reference *table = &run->world.tables[action->table];
    const struct place *from = &action->from;
    const struct place *to = &action->to;
    const int rc = store_move(run->store, from, to, action->flag, &run->call);
    if (action->table != action->other || !slice_equal(from->row, to->row) ||
        (is_scratch(&to->column) && !is_scratch(&from->column)))
        return run_expect(run, "store_move", rc, -ENOTSUP);
    return run_expect(
               run, "store_move", rc,
               reference_move(table, from->row, &from->column, table, to->row, &to->column, action->flag)) &&
           reconcile(run, action->table, before, row_range(run, from->row), NEVER);
}

/* Unless it is a dump, it is all written at one time, and a version dated later still wins. */
static bool play_import(struct model_run *run, const struct action *action, const struct reference *before)
{
    struct reference *table = &run->world.tables[action->table];
    const struct load load = {action->load.timestamped, .ttl_ms = stretch_ttl(action->load.ttl_ms)};
    struct reference_entry *entries = own_copy(run, action->entries, action->count * sizeof *entries);
    struct loader *loader = NULL;
    int rc = store_load(run->store, model_table(action->table), &load, &loader, &run->call);
    for (size_t i = 0; rc == 0 && i < action->count; i++) {
        struct cell *cell = &entries[i].cell;
        const int64_t ttl_ms = !load.timestamped       ? load.ttl_ms
                               : cell->expires < NEVER ? stretch_ttl(MAX(cell->expires - table->now, 1))
                                                       : 0;
        cell->timestamp = load.timestamped ? stretch_time(table, cell->timestamp) : table->now;
        cell->expires = ttl_ms > 0 ? table->now + ttl_ms : NEVER;
        rc = loader_add(loader, &(struct row){entries[i].row, cell, .count = 1}, &run->call);
    }
    if (rc == 0 && action->flag)
        rc = loader_commit(loader, &(struct load_report){0}, &run->call);
    loader_close(loader);
    for (size_t i = 0; rc == 0 && action->flag && i < action->count; i++)
        reference_put(table, &entries[i]);
    return ((load.timestamped && was_refused_for_a_timestamp(run, rc)) || run_expect(run, "a load", rc, 0)) &&
           reconcile(run, action->table, before, (struct key_range){0}, 0);
}

/* ---- The rest ---- */

/* A cluster's cursor holds no moment, so nothing is written while one is open. */
static bool play_cursor(struct model_run *run, struct action action)
{
    static const enum action_kind steps[] = {ACTION_OPEN_CURSOR, ACTION_READ_CURSOR, ACTION_SEEK_CURSOR};
    bool right = true;
    for (size_t i = 0; right && i < COUNT_OF(steps); i++) {
        action.kind = steps[i];
        right = check_cursor(run, &action);
    }
    close_cursor(run, action.slot);
    return right;
}

static void drop_scratch_files(struct reference *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < ENTRY_COUNT(&table->entries); i++)
        if (!slice_is(ENTRIES(&table->entries)[i].cell.family, SCRATCH_FAMILY))
            ENTRIES(&table->entries)[kept++] = ENTRIES(&table->entries)[i];
    table->entries.len = kept * sizeof(struct reference_entry);
}

static bool administer(struct model_run *run, struct admin request, int expected)
{
    return run_expect(run, "store_administer", store_administer(run->store, &request, &run->call), expected);
}

/* An alter brings back whatever a cluster still has, so it is left nothing to bring back. */
static bool play_alter(struct model_run *run, struct action action)
{
    const char *table = model_table(action.table);
    stretch_schema(run, &action);
    return administer(run, (struct admin){ADMIN_FLUSH, .table = table}, 0) &&
           administer(run, (struct admin){ADMIN_MAJOR_COMPACT, .table = table}, 0) &&
           run_play(run, &action) && check_table(run, action.table, (struct key_range){0}) &&
           administer(run, (struct admin){ADMIN_MAJOR_COMPACT, .table = table}, 0);
}

static bool play_refused_rename(struct model_run *run, const struct action *action)
{
    const struct admin request = {ADMIN_RENAME_TABLE, model_table(action->table),
                                  .name = model_table(action->other)};
    return administer(run, request, -ENOTSUP) && check_table(run, action->table, (struct key_range){0});
}

/* Upkeep takes a cluster long, so most of it is left out. Some of the rest moves a region instead. */
static bool play_some_upkeep(struct model_run *run, const struct action *action)
{
    if (action->slot % 12 != 1)
        return action->slot % 3 != 0 || run_play(run, action);
    const char *table = model_table(action->table);
    struct region_info *regions;
    size_t count;
    return run_expect(run, "store_regions",
                      store_regions(run->store, table, &run->scratch, &regions, &count, &run->call), 0) &&
           administer(run,
                      (struct admin){ADMIN_MOVE_REGION, table, .region = regions[action->slot % count].name},
                      0);
}

static bool play_adapted(struct model_run *run, struct action action, const struct reference *before)
{
    switch (action.kind) {
    case ACTION_MUTATE:
        return play_series(run, &action, before);
    case ACTION_MOVE:
        return play_move_in_row(run, &action, before);
    case ACTION_LOAD:
        return play_import(run, &action, before);
    case ACTION_OPEN_CURSOR:
        return play_cursor(run, action);
    case ACTION_ALTER:
        return play_alter(run, action);
    case ACTION_RENAME:
        return play_refused_rename(run, &action);
    case ACTION_UPKEEP:
        return play_some_upkeep(run, &action);
    case ACTION_CREATE:
        stretch_schema(run, &action);
        break;
    case ACTION_REOPEN:
        for (size_t i = 0; i < TABLE_COUNT; i++)
            drop_scratch_files(&run->world.tables[i]);
        break;
    default:
        break;
    }
    return run_play(run, &action);
}

bool play_on_cluster(struct model_run *run, const struct action *action)
{
    struct reference before = {0};
    /* Each write has a later time than the last, for the reference as for the cluster. */
    usleep(2000);
    run_play(run, &(struct action){.kind = ACTION_WAIT});
    reference_copy(&before, &run->world.tables[action->table]);
    const bool right = play_adapted(run, *action, &before);
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++)
        drop_scratch_files(&run->world.snapshots[i]);
    reference_free(&before);
    return right;
}

void leave_clock(void *context UNUSED, int64_t ms UNUSED)
{
}

void remove_leftovers(const struct subject *subject)
{
    struct call call = {ALLOWED};
    struct store *store;
    assert_succeeds(store_open(subject->address, &subject->options, &store, &call.error), &call.error);
    const struct admin requests[] = {
        {ADMIN_DISABLE_TABLE, .table = model_table(0)}, {ADMIN_DROP_TABLE, .table = model_table(0)},
        {ADMIN_DISABLE_TABLE, .table = model_table(1)}, {ADMIN_DROP_TABLE, .table = model_table(1)},
        {ADMIN_DISABLE_TABLE, .table = model_table(2)}, {ADMIN_DROP_TABLE, .table = model_table(2)},
        {ADMIN_DELETE_SNAPSHOT, .name = "s0"},          {ADMIN_DELETE_SNAPSHOT, .name = "s1"},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const int rc = store_administer(store, &requests[i], &call);
        assert_succeeds(rc == -ENOENT ? 0 : rc, &call.error);
    }
    assert_succeeds(store_close(store, &call.error), &call.error);
}
