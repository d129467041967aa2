/* Implements the calls that read or change one cell. */
#include <stdlib.h>

#include "engine/base/escape.h"
#include "tools/library/library.h"

static int read_newest(struct store *store, const char *table, struct slice row, struct column column,
                       struct arena *arena, struct rows *found, struct call *call)
{
    if (column.scope != SCOPE_COLUMN)
        return error_set(&call->error, -EINVAL, "'%s' is no column: write family:qualifier",
                         SHOWN(column.family));
    struct table_name name;
    int rc = table_name_parse(slice_of(table), &name, &call->error);
    if (rc == 0)
        rc = row_key_check(row, &call->error);
    const struct selection selection = {.columns = &column, .column_count = 1};
    return rc < 0 ? rc : store_get(store, name.full, &row, 1, &selection, arena, found, call);
}

static int hand_over(struct slice bytes, char **value, size_t *size, struct error *err)
{
    *value = malloc(bytes.len + 1);
    if (!*value)
        return error_no_memory(err);
    *slice_write((uint8_t *)*value, bytes) = '\0';
    if (size)
        *size = bytes.len;
    return 1;
}

int cellfs_get(struct cellfs_store *store, const char *table, struct cellfs_bytes row,
               struct cellfs_bytes column, char **value, size_t *size)
{
    *value = NULL;
    if (size)
        *size = 0;
    struct call call = {.identity = &identity_self};
    struct arena arena = {0};
    struct rows found;
    int rc = read_newest(store->store, table, slice_from(row), column_parse(slice_from(column)), &arena,
                         &found, &call);
    if (rc == 0 && found.rows[0].count > 0)
        rc = hand_over(found.rows[0].cells[0].value, value, size, &call.error);
    arena_free(&arena);
    return library_result(rc, &call.error);
}

int library_mutate(struct cellfs_store *store, const char *table, const struct mutation *mutations,
                   size_t count, size_t *applied)
{
    struct call call = {.identity = &identity_self};
    struct table_name name;
    int rc = table_name_parse(slice_of(table), &name, &call.error);
    if (rc == 0)
        rc = store_mutate(store->store, name.full, mutations, count, applied, &call);
    return library_result(rc, &call.error);
}

static int change_cell(struct cellfs_store *store, const char *table, struct cellfs_bytes row,
                       struct cellfs_bytes column, struct operation operation)
{
    operation.column = column_parse(slice_from(column));
    const struct mutation mutation = {.row = slice_from(row), .operations = &operation, .count = 1};
    return library_mutate(store, table, &mutation, 1, NULL);
}

int cellfs_put(struct cellfs_store *store, const char *table, struct cellfs_bytes row,
               struct cellfs_bytes column, struct cellfs_bytes value)
{
    return change_cell(store, table, row, column,
                       (struct operation){.kind = OPERATION_PUT, .value = slice_from(value)});
}

int cellfs_delete(struct cellfs_store *store, const char *table, struct cellfs_bytes row,
                  struct cellfs_bytes column)
{
    return change_cell(store, table, row, column, (struct operation){.kind = OPERATION_DELETE});
}

int cellfs_increment(struct cellfs_store *store, const char *table, struct cellfs_bytes row,
                     struct cellfs_bytes column, int64_t amount, int64_t *sum)
{
    struct outcome outcome = {0};
    const struct operation increment = {.kind = OPERATION_INCREMENT, .amount = amount, .outcome = &outcome};
    const int rc = change_cell(store, table, row, column, increment);
    if (rc == 0 && sum)
        *sum = outcome.counter.number;
    return rc;
}
