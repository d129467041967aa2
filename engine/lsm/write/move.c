#include "engine/lsm/write/move.h"

#include "engine/base/escape.h"
#include "engine/lsm/write/apply.h"

static int check_survives(const struct target *to, const struct cell_history *history, struct error *err)
{
    const struct family_schema *family = to->family->schema;
    const int64_t oldest = history->versions[history->count - 1].timestamp;
    const bool too_old =
        history->count > family->min_versions && time_after(oldest, family->ttl_ms) <= to->transaction->now;
    return history->count > family->versions || too_old ? move_refuse_loss(family->name, err) : 0;
}

/* ---- A cell ---- */

/* Writes the history's versions into a destination column that has no visible version. */
static int take_over(const struct target *to, struct slice qualifier, const struct cell_history *history,
                     struct error *err)
{
    const int rc = check_survives(to, history, err);
    return rc < 0 ? rc : apply_restate(to, qualifier, history->versions, history->count, err);
}

/* Returns 1 if the column has a version, and otherwise 0. */
static int column_exists(const struct target *target, struct slice qualifier, struct error *err)
{
    struct cell_history history;
    const int rc = history_read(&history, target, qualifier, HISTORY_NEWEST, false, err);
    const bool exists = history.count > 0;
    history_close(&history);
    return rc < 0 ? rc : exists;
}

static int move_column(const struct target *from, const struct target *to, const struct move *move,
                       struct error *err)
{
    const struct slice old_name = move->from->column.qualifier;
    const struct slice new_name = move->to->column.qualifier;
    const int occupied = column_exists(to, new_name, err);
    if (occupied < 0)
        return occupied;
    const bool value_only = occupied || family_is_scratch(from->family);
    const bool stays =
        from->family == to->family && slice_equal(from->row, to->row) && slice_equal(old_name, new_name);

    struct cell_history history;
    int rc = history_read(&history, from, old_name, value_only ? HISTORY_NEWEST : HISTORY_ALL, true, err);
    if (rc == 0 && history.count == 0)
        rc = error_set(err, -ENOENT, "row %s has no %s:%s", SHOWN(from->row),
                       SHOWN(from->family->schema->name), SHOWN(old_name));
    if (rc == 0 && occupied && move->keep_target)
        rc = error_set(err, -EEXIST, "row %s already has %s:%s", SHOWN(to->row),
                       SHOWN(to->family->schema->name), SHOWN(new_name));
    if (rc == 0 && !stays) {
        struct version newest = history.versions[0];
        newest.timestamp = NEVER;
        rc =
            value_only ? apply_put(to, new_name, &newest, NULL, err) : take_over(to, new_name, &history, err);
        if (rc == 0)
            rc = apply_delete(from, &old_name, NEVER, err);
    }
    history_close(&history);
    return rc;
}

/* ---- A row ---- */

static int stop_at_first(UNUSED const struct target *target, UNUSED struct slice qualifier,
                         UNUSED struct cell_history *history, UNUSED const void *context,
                         UNUSED struct error *err)
{
    return 1;
}

static int row_exists(struct target *target, struct error *err)
{
    int found = 0;
    for (size_t i = 0; found == 0 && i < target->table->family_count; i++) {
        target->family = &target->table->families[i];
        found = target_visit_columns(target, HISTORY_NEWEST, false, stop_at_first, NULL, err);
    }
    return found;
}

static int copy_column(UNUSED const struct target *from, struct slice qualifier, struct cell_history *history,
                       const void *to, struct error *err)
{
    const int rc = check_survives(to, history, err);
    return rc < 0 ? rc : apply_fill(to, qualifier, history->versions, history->count, err);
}

static int move_family(const struct target *from, struct target *to, struct error *err)
{
    int rc = target_visit_columns(from, HISTORY_NEWEST, false, stop_at_first, NULL, err);
    if (rc <= 0)
        return rc;
    rc = table_need_family(to->table, from->family->schema->name, &to->family, err);
    if (rc == 0) /* Add a row floor first, so that hidden versions in the destination stay hidden. */
        rc = apply_delete(to, NULL, NEVER, err);
    if (rc == 0)
        rc = target_visit_columns(from, HISTORY_ALL, true, copy_column, to, err);
    return rc < 0 ? rc : apply_delete(from, NULL, NEVER, err);
}

static int move_row(struct target *from, struct target *to, struct error *err)
{
    int rc = row_exists(from, err);
    if (rc <= 0)
        return rc < 0 ? rc : error_set(err, -ENOENT, "there is no row %s", SHOWN(from->row));
    if (from->table == to->table && slice_equal(from->row, to->row))
        return 0;
    rc = row_exists(to, err);
    if (rc > 0)
        return error_set(err, -ENOTEMPTY, "row %s is not empty", SHOWN(to->row));
    for (size_t i = 0; rc == 0 && i < from->table->family_count; i++) {
        from->family = &from->table->families[i];
        rc = move_family(from, to, err);
    }
    return rc;
}

int move_apply(struct transaction *transaction, const struct move *move, struct error *err)
{
    struct target from = {transaction, move->from_table, NULL, move->from->row, key_hash(move->from->row)};
    struct target to = {transaction, move->to_table, NULL, move->to->row, key_hash(move->to->row)};
    if (move->from->column.scope == SCOPE_ROW)
        return move_row(&from, &to, err);
    int rc = table_need_family(from.table, move->from->column.family, &from.family, err);
    if (rc == 0)
        rc = table_need_family(to.table, move->to->column.family, &to.family, err);
    return rc < 0 ? rc : move_column(&from, &to, move, err);
}
