#include <inttypes.h>

#include "tests/model/run.h"

static bool check_row(struct model_run *run, size_t table, struct slice key)
{
    return check_table(run, table, (struct key_range){key, key_successor(key, &run->scratch)});
}

static struct outcome *new_outcomes(struct model_run *run, const struct mutation *mutation)
{
    struct outcome *outcomes = ARENA_NEW(&run->scratch, struct outcome, mutation->count);
    for (size_t i = 0; i < mutation->count; i++)
        if (mutation->operations[i].kind == OPERATION_APPEND)
            outcomes[i].value = ARENA_NEW(&run->scratch, struct buffer, 1);
    return outcomes;
}

/* A copy whose operations report their outcomes. */
static struct mutation with_outcomes(struct model_run *run, const struct mutation *mutation)
{
    struct operation *operations = ARENA_NEW(&run->scratch, struct operation, mutation->count);
    struct outcome *outcomes = new_outcomes(run, mutation);
    for (size_t i = 0; i < mutation->count; i++) {
        operations[i] = mutation->operations[i];
        operations[i].outcome = &outcomes[i];
    }
    struct mutation copy = *mutation;
    copy.operations = operations;
    return copy;
}

static bool check_outcome(struct model_run *run, const struct operation *operation,
                          const struct outcome *expected)
{
    const struct outcome *got = operation->outcome;
    if (operation_writes(operation) && got->timestamp != expected->timestamp)
        return run_fail(run, "a write got the timestamp %" PRId64 ", not %" PRId64, got->timestamp,
                        expected->timestamp);
    if ((operation->kind == OPERATION_INCREMENT || operation->kind == OPERATION_ADD) &&
        got->counter.number != expected->counter.number)
        return run_fail(run, "a counter came to %" PRId64 ", not %" PRId64, got->counter.number,
                        expected->counter.number);
    return !got->value || slice_equal(buffer_slice(got->value), buffer_slice(expected->value)) ||
           run_fail(run, "an append reported another value");
}

static void free_values(const struct mutation *mutation, const struct outcome *expected)
{
    for (size_t i = 0; i < mutation->count; i++) {
        if (expected[i].value) {
            buffer_free(expected[i].value);
            buffer_free(mutation->operations[i].outcome->value);
        }
    }
}

bool play_mutations(struct model_run *run, const struct action *action)
{
    struct mutation *mutations = ARENA_NEW(&run->scratch, struct mutation, action->count);
    for (size_t i = 0; i < action->count; i++)
        mutations[i] = with_outcomes(run, &action->mutations[i]);
    size_t applied;
    const int rc =
        store_mutate(run->store, model_table(action->table), mutations, action->count, &applied, &run->call);

    bool right = true;
    int expected_rc = 0;
    size_t expected_applied = 0;
    for (size_t i = 0; i < action->count; i++) {
        struct outcome *expected = new_outcomes(run, &mutations[i]);
        if (expected_rc == 0)
            expected_rc =
                reference_mutate(&run->world.tables[action->table], &mutations[i], expected, &run->arena);
        expected_applied += expected_rc == 0;
        for (size_t j = 0; j < mutations[i].count && expected_rc == 0 && i < applied; j++)
            right = right && check_outcome(run, &mutations[i].operations[j], &expected[j]);
        free_values(&mutations[i], expected);
    }
    right = right && run_expect(run, "store_mutate", rc, expected_rc);
    if (right && applied != expected_applied)
        return run_fail(run, "%zu mutations were applied, not %zu", applied, expected_applied);
    for (size_t i = 0; i < action->count; i++)
        right = right && check_row(run, action->table, mutations[i].row);
    return right;
}

bool play_move(struct model_run *run, const struct action *action)
{
    const int expected =
        reference_move(&run->world.tables[action->table], action->from.row, &action->from.column,
                       &run->world.tables[action->other], action->to.row, &action->to.column, action->flag);
    return run_expect(run, "store_move",
                      store_move(run->store, &action->from, &action->to, action->flag, &run->call),
                      expected) &&
           check_row(run, action->table, action->from.row) && check_row(run, action->other, action->to.row);
}

static bool is_overwritten(const struct action *action, size_t at)
{
    const struct reference_entry *entry = &action->entries[at];
    for (const struct reference_entry *later = entry + 1; later < action->entries + action->count; later++)
        if (slice_equal(later->row, entry->row) && cell_compare_column(&later->cell, &entry->cell) == 0 &&
            (!action->load.timestamped || later->cell.timestamp == entry->cell.timestamp))
            return true;
    return false;
}

static void load_reference(struct model_run *run, const struct action *action)
{
    struct reference *table = &run->world.tables[action->table];
    for (size_t i = 0; i < action->count; i++) {
        const struct reference_entry *entry = &action->entries[i];
        if (is_overwritten(action, i))
            continue;
        const struct operation put = {
            .column = {entry->cell.family, entry->cell.qualifier, SCOPE_COLUMN},
            .value = entry->cell.value,
            .ttl_ms = action->load.ttl_ms,
        };
        struct outcome outcome = {0};
        if (action->load.timestamped)
            reference_put(table, entry);
        else
            reference_mutate(table, &(struct mutation){.row = entry->row, .operations = &put, .count = 1},
                             &outcome, &run->arena);
    }
}

bool play_load(struct model_run *run, const struct action *action)
{
    struct loader *loader;
    if (!run_expect(run, "store_load",
                    store_load(run->store, model_table(action->table), &action->load, &loader, &run->call),
                    0))
        return false;
    bool right = true;
    for (size_t i = 0; i < action->count && right; i++) {
        const struct row row = {.key = action->entries[i].row, .cells = &action->entries[i].cell, .count = 1};
        right = run_expect(run, "loader_add", loader_add(loader, &row, &run->call), 0);
    }
    if (right && action->flag) {
        struct load_report report;
        right = run_expect(run, "loader_commit", loader_commit(loader, &report, &run->call), 0);
        load_reference(run, action);
    }
    loader_close(loader);
    return right;
}
