/* Implements the operations of store_ops.h that change rows. This file handles scratch files, and leaves
 * cells to row_edit.c. */
#include "engine/base/escape.h"
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/read/scratch.h"
#include "engine/hbase/state/ops.h"
#include "engine/hbase/write/batch.h"
#include "engine/hbase/write/conditional_send.h"
#include "engine/hbase/write/row_edit.h"
#include "engine/hbase/write/row_lock.h"

/* ---- Mutations ---- */

static int check_scratch_condition(struct rpc_context *rpc, const char *table,
                                   const struct mutation *mutation, struct arena *arena)
{
    const struct condition *condition = &mutation->condition;
    if (condition->kind == CONDITION_NONE || !column_is_scratch(&condition->column))
        return 0;
    const struct cell *file;
    const int rc =
        scratch_find(rpc->cluster, table, mutation->row, condition->column.qualifier, arena, &file, rpc->err);
    return rc < 0 ? rc : condition_check(condition, file, rpc->err);
}

static int mutate_locked(struct rpc_context *rpc, const char *table, const struct mutation *mutation,
                         struct arena *arena)
{
    struct row_edit edit;
    int rc = row_edit_start(&edit, rpc, mutation, arena);
    if (rc == 0)
        rc = check_scratch_condition(rpc, table, mutation, arena);
    if (rc == 0)
        rc = row_edit_prepare(&edit, table);
    if (rc == 0 && edit.request.column_count > 0)
        rc = row_edit_run(&edit);
    for (size_t i = 0; rc == 0 && i < mutation->count; i++)
        if (column_is_scratch(&mutation->operations[i].column))
            rc = scratch_apply(&rpc->cluster->scratch, table, mutation->row, &mutation->operations[i],
                               clock_steady_now(rpc->cluster), rpc->err);
    return rc;
}

static int mutate_alone(struct rpc_context *rpc, const char *table, const struct mutation *mutation,
                        struct arena *arena, size_t *applied)
{
    struct row_lock lock = {table, &mutation->row, .count = 1};
    int rc = row_lock(rpc, &lock);
    if (rc < 0)
        return rc;
    rc = mutate_locked(rpc, table, mutation, arena);
    row_unlock(rpc, &lock);
    *applied += rc == 0;
    return rc;
}

int cluster_mutate(struct store *store, const char *table, const struct mutation *mutations, size_t count,
                   size_t *applied, struct call *call)
{
    struct arena arena = {0};
    int rc = 0;
    while (rc == 0 && *applied < count) {
        const struct mutation *next = &mutations[*applied];
        const size_t together = batch_length(next, count - *applied);
        struct rpc_context rpc;
        rc = rpc_start_on_table(&rpc, store, table, call);
        if (rc == 0)
            rc = together > 1 ? batch_apply(&rpc, table, next, together, &arena, applied)
                              : mutate_alone(&rpc, table, next, &arena, applied);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return rc;
}

/* ---- Moves ---- */

static int move_scratch_file(struct rpc_context *rpc, const struct place *from, const struct place *to,
                             bool keep_target, struct arena *arena)
{
    const struct cell *file;
    int rc =
        scratch_find(rpc->cluster, from->table, from->row, from->column.qualifier, arena, &file, rpc->err);
    if (rc < 0)
        return rc;
    if (!file)
        return error_set(rpc->err, -ENOENT, "there is no scratch file %s", SHOWN(from->column.qualifier));
    const struct operation operations[] = {
        {.kind = OPERATION_DELETE, .column = from->column},
        {.column = to->column, .value = file->value, .ttl_ms = ttl_left(file, clock_now(rpc->cluster))}};
    const struct mutation mutation = {
        to->row, operations, COUNT_OF(operations),
        .condition = {.kind = keep_target ? CONDITION_ABSENT : CONDITION_NONE, .column = to->column}};
    return mutate_locked(rpc, to->table, &mutation, arena);
}

static int move_cell(struct rpc_context *rpc, const struct place *from, const struct place *to,
                     bool keep_target, struct arena *arena)
{
    /* Refuse, because scratch files live only in this mount's memory and the cell would be lost. */
    if (column_is_scratch(&to->column))
        return error_set(rpc->err, -ENOTSUP, "on a cluster a cell cannot become a scratch file; copy it");
    const struct column columns[] = {from->column, to->column};
    struct row_edit edit = {.rpc = rpc,
                            .arena = arena,
                            .request = {from->row, columns, COUNT_OF(columns), .values = READ_ALL_VALUES},
                            .keep_target = keep_target};
    const int rc = row_edit_prepare(&edit, from->table);
    return rc < 0 ? rc : row_edit_run(&edit);
}

int cluster_move(struct store *store, const struct place *from, const struct place *to, bool keep_target,
                 struct call *call)
{
    if (from->column.scope != SCOPE_COLUMN || strcmp(from->table, to->table) != 0 ||
        !slice_equal(from->row, to->row))
        return error_set(
            &call->error, -ENOTSUP,
            "a cluster changes one row at a time, so only a cell can be moved, and only within its row");
    struct rpc_context rpc;
    struct row_lock lock = {from->table, &from->row, .count = 1};
    int rc = rpc_start_on_table(&rpc, store, from->table, call);
    if (rc < 0 || (rc = row_lock(&rpc, &lock)) < 0)
        return rc;
    struct arena arena = {0};
    rc = (column_is_scratch(&from->column) ? move_scratch_file : move_cell)(&rpc, from, to, keep_target,
                                                                            &arena);
    arena_free(&arena);
    row_unlock(&rpc, &lock);
    return rc == -ECANCELED ? call->error.code = -EEXIST : rc;
}

/* ---- Admission ---- */

static int create_empty_version(struct store *store, const struct place *place, struct admission *admission,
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
    admission->has_placeholder = true;
    admission->placeholder_timestamp = outcome.timestamp;
    return 0;
}

/* Checks that the cell may be written. Under labels, only a full read and conditional write can tell. */
static int dry_run_on_cell(struct row_edit *edit, const struct place *place)
{
    struct rpc_context *rpc = edit->rpc;
    const struct family_schema *family = table_rules_family(&edit->rules, place->column.family);
    const int rc = family_check_qualifier(family, place->column.qualifier, rpc->err);
    if (rc < 0)
        return rc;
    return rpc->cluster->has_labels
               ? row_edit_run(edit)
               : conditional_send_dry_run(rpc, place->table, place->row, &place->column, edit->arena);
}

static int dry_run(struct store *store, const struct place *place, bool exclusive, struct call *call)
{
    struct rpc_context rpc;
    struct arena arena = {0};
    const bool scratch = column_is_scratch(&place->column);
    struct row_edit edit = {
        .rpc = &rpc,
        .arena = &arena,
        .request = {.row = place->row, .columns = &place->column, .column_count = !scratch}};
    const struct mutation absent = {
        place->row,
        .condition = {.kind = exclusive ? CONDITION_ABSENT : CONDITION_NONE, .column = place->column}};
    int rc = rpc_start_on_table(&rpc, store, place->table, call);
    if (rc == 0)
        rc = row_edit_prepare(&edit, place->table);
    if (rc == 0)
        rc = scratch ? table_check_enabled(&rpc, place->table) : dry_run_on_cell(&edit, place);
    if (rc == 0)
        rc = check_scratch_condition(&rpc, place->table, &absent, &arena);
    arena_free(&arena);
    return rc == -ECANCELED ? call->error.code = -EEXIST : rc;
}

/* A cluster reserves no space. `reserved_bytes` only records that the checks have been made. */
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
        rc = exclusive && !scratch ? create_empty_version(store, place, admission, call)
                                   : dry_run(store, place, exclusive, call);
    if (rc == 0)
        admission->reserved_bytes = MAX(value_bytes, 1);
    return rc;
}
