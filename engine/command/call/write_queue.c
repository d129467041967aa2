#include "engine/command/call/write_queue.h"

int write_queue_add(struct write_queue *queue, struct store *store, const char *table,
                    const struct mutation *mutation, struct input_position position, struct call *call)
{
    if (queue->mutations.len > 0 && queue->table != table && strcmp(queue->table, table) != 0) {
        const int rc = write_queue_write(queue, store, call);
        if (rc < 0)
            return rc;
    }
    queue->table = table;
    if (!buffer_reserve(&queue->mutations, sizeof *mutation) ||
        !buffer_reserve(&queue->positions, sizeof position))
        return error_no_memory(&call->error);
    buffer_add(&queue->mutations, slice_at(mutation, sizeof *mutation));
    buffer_add(&queue->positions, slice_at(&position, sizeof position));
    return 0;
}

int write_queue_write(struct write_queue *queue, struct store *store, struct call *call)
{
    const struct mutation *mutations = BUFFER_ITEMS(&queue->mutations, struct mutation);
    const size_t count = BUFFER_COUNT(&queue->mutations, struct mutation);
    size_t applied = 0;
    const int rc = count > 0 ? store_mutate(store, queue->table, mutations, count, &applied, call) : 0;
    if (rc < 0)
        queue->failed = BUFFER_ITEMS(&queue->positions, struct input_position)[MIN(applied, count - 1)];
    buffer_clear(&queue->mutations);
    buffer_clear(&queue->positions);
    queue->described = NULL;
    return rc;
}

int write_queue_schema(struct write_queue *queue, struct store *store, const char *table,
                       const struct table_schema **schema, struct call *call)
{
    *schema = &queue->info.schema;
    if (queue->described && strcmp(queue->described, table) == 0)
        return 0;
    arena_reset(&queue->arena);
    queue->info = (struct table_info){0};
    const int rc = store_describe_if_shown(store, table, &queue->arena, &queue->info, call);
    queue->described = rc == 0 ? arena_text(&queue->arena, slice_of(table)) : NULL;
    return rc;
}

void write_queue_free(struct write_queue *queue)
{
    arena_free(&queue->arena);
    buffer_free(&queue->mutations);
    buffer_free(&queue->positions);
}
