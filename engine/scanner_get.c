/* Gets with a filter. */
#include "engine/filter/evaluator.h"
#include "engine/scanner.h"
#include "engine/scanner_schema.h"

static int filter_alone(const struct scan *scan, const struct cell_plan *plan, const struct row *row,
                        struct arena *arena, struct row *out, struct error *err)
{
    struct evaluator *evaluator;
    int rc = evaluator_new(scan, plan, &evaluator, err);
    if (rc < 0)
        return rc;
    size_t count = row->count > 0;
    rc = evaluator_apply(evaluator, row, &count, out, arena, err);
    if (count == 0)
        *out = (struct row){.key = row->key};
    else if (scan->selection.detail == DETAIL_FIRST)
        out->count = 1;
    evaluator_free(evaluator);
    return rc;
}

int scanner_get(struct store *store, const char *table, const struct slice *keys, size_t count,
                const struct selection *selection, const struct filter *filter, struct arena *arena,
                struct rows *out, struct call *call)
{
    if (!filter)
        return store_get(store, table, keys, count, selection, arena, out, call);
    struct table_schema schema;
    struct cell_plan plan;
    int rc = scanner_read_schema(store, table, arena, &schema, call);
    if (rc == 0)
        rc = plan_cells(filter, selection, table, &schema, arena, &plan, &call->error);
    if (rc == 0)
        rc = store_get(store, table, keys, count, &plan.selection, arena, out, call);
    if (rc < 0)
        return rc;

    const struct scan scan = {.selection = *selection, .filter = filter};
    struct row *filtered = ARENA_NEW(arena, struct row, count);
    if (!filtered)
        return error_no_memory(&call->error);
    for (size_t i = 0; i < count && rc == 0; i++)
        rc = filter_alone(&scan, &plan, &out->rows[i], arena, &filtered[i], &call->error);
    out->rows = filtered;
    return rc;
}
