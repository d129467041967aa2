/* Implements batches, which gather mutations and then apply them in one call. */
#include <stdlib.h>

#include "tools/library/library.h"

struct cellfs_batch {
    struct arena bytes;
    struct buffer mutations;
    /* The operations of all mutations, in order. The buffer may move as it grows, so the mutations get their
     * pointers into it only when the batch is applied. */
    struct buffer operations;
    const char *misuse; /* This says how the caller misused the batch, or is NULL. */
};

struct cellfs_batch *cellfs_batch_new(void)
{
    return calloc(1, sizeof(struct cellfs_batch));
}

void cellfs_batch_free(struct cellfs_batch *batch)
{
    if (!batch)
        return;
    arena_free(&batch->bytes);
    buffer_free(&batch->mutations);
    buffer_free(&batch->operations);
    free(batch);
}

static struct slice keep(struct cellfs_batch *batch, struct cellfs_bytes bytes)
{
    return arena_copy(&batch->bytes, slice_from(bytes));
}

void cellfs_batch_row(struct cellfs_batch *batch, struct cellfs_bytes row)
{
    if (!batch)
        return;
    const struct mutation mutation = {.row = keep(batch, row)};
    buffer_add(&batch->mutations, slice_at(&mutation, sizeof mutation));
}

/* Returns the mutation that is being filled. If there is none, it returns NULL, and the batch will be
 * refused. */
static struct mutation *current_change(struct cellfs_batch *batch)
{
    if (!batch)
        return NULL;
    const size_t count = BUFFER_COUNT(&batch->mutations, struct mutation);
    if (count > 0)
        return BUFFER_ITEMS(&batch->mutations, struct mutation) + count - 1;
    batch->misuse = "a batch must begin with cellfs_batch_row";
    return NULL;
}

/* Returns a new operation for the caller to fill in, or NULL. */
static struct operation *add_operation(struct cellfs_batch *batch)
{
    struct mutation *change = current_change(batch);
    if (!change)
        return NULL;
    change->count++;
    return buffer_push(&batch->operations, sizeof(struct operation));
}

void cellfs_batch_put(struct cellfs_batch *batch, struct cellfs_bytes column, struct cellfs_bytes value,
                      int64_t ttl_ms)
{
    struct operation *put = add_operation(batch);
    if (put)
        *put = (struct operation){.kind = OPERATION_PUT,
                                  .column = column_parse(keep(batch, column)),
                                  .value = keep(batch, value),
                                  .ttl_ms = ttl_ms};
}

void cellfs_batch_delete(struct cellfs_batch *batch, struct cellfs_bytes column)
{
    struct operation *deletion = add_operation(batch);
    if (deletion)
        *deletion = (struct operation){.kind = OPERATION_DELETE, .column = column_parse(keep(batch, column))};
}

void cellfs_batch_delete_row(struct cellfs_batch *batch)
{
    struct operation *deletion = add_operation(batch);
    if (deletion)
        *deletion = (struct operation){.kind = OPERATION_DELETE, .column.scope = SCOPE_ROW};
}

void cellfs_batch_require(struct cellfs_batch *batch, struct cellfs_bytes column,
                          const struct cellfs_bytes *value)
{
    struct mutation *change = current_change(batch);
    if (!change)
        return;
    if (change->condition.kind != CONDITION_NONE)
        batch->misuse = "a change can have only one condition";
    change->condition = (struct condition){.kind = value ? CONDITION_EQUAL : CONDITION_ABSENT,
                                           .column = column_parse(keep(batch, column)),
                                           .value = value ? keep(batch, *value) : slice_of("")};
}

static int apply_changes(struct cellfs_store *store, const char *table, struct cellfs_batch *batch,
                         size_t *applied)
{
    struct error err;
    if (!batch || batch->bytes.failed || batch->mutations.failed || batch->operations.failed)
        return library_result(error_no_memory(&err), &err);
    if (batch->misuse)
        return library_result(error_set(&err, -EINVAL, "%s", batch->misuse), &err);
    struct mutation *changes = BUFFER_ITEMS(&batch->mutations, struct mutation);
    const size_t count = BUFFER_COUNT(&batch->mutations, struct mutation);
    for (size_t i = 0, first = 0; i < count; first += changes[i++].count)
        if (changes[i].count > 0)
            changes[i].operations = BUFFER_ITEMS(&batch->operations, struct operation) + first;
    return library_mutate(store, table, changes, count, applied);
}

int cellfs_batch_apply(struct cellfs_store *store, const char *table, struct cellfs_batch *batch,
                       size_t *applied)
{
    if (applied)
        *applied = 0;
    const int rc = apply_changes(store, table, batch, applied);
    if (batch) {
        arena_reset(&batch->bytes);
        buffer_clear(&batch->mutations);
        buffer_clear(&batch->operations);
        batch->misuse = NULL;
    }
    return rc;
}
