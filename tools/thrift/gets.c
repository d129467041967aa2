/* get, getVer and getRow(s), in all their forms. */
#include "tools/thrift/methods.h"

/* Rows are fetched in steps of about STEP_BYTES, as far as those before tell their size. */
#define FIRST_STEP_KEYS 4
#define STEP_KEYS_MAX 128
#define STEP_BYTES MIB

static int get(struct request *request, const struct slice *keys, size_t count,
               const struct selection *selection, struct arena *arena, struct rows *out)
{
    for (size_t i = 0; i < count; i++) {
        const int rc = row_key_check(keys[i], &request->call->error);
        if (rc < 0)
            return request_reject(request, rc);
    }
    const size_t before = arena->bytes;
    const int rc =
        store_get(request->store, request->table.full, keys, count, selection, arena, out, request->call);
    share_cover(&request->client->share, SHARE_REPLY, request->reply.out->capacity + arena->bytes - before);
    return rc;
}

int handle_get_cells(struct request *request)
{
    const struct arguments *args = &request->args;
    if (args->count < 1)
        return error_set(&request->call->error, -EINVAL, "the number of versions must be positive");
    struct selection selection;
    int rc = request_selection(request, (struct list){&args->column, 1}, &selection);
    if (rc < 0)
        return rc;
    selection.versions = (uint32_t)args->count;
    struct rows found;
    rc = get(request, &args->row, 1, &selection, request->arena, &found);
    if (rc < 0)
        return rc;

    const struct row *row = &found.rows[0];
    struct wire_collection list = wire_begin_collection(&request->reply, 0, WIRE_LIST, WIRE_STRUCT);
    for (; rc == 0 && list.count < row->count; list.count++) {
        reply_cell(&request->reply, row->cells[list.count].value, row->cells[list.count].timestamp);
        rc = request_check_reply(request);
    }
    wire_end_collection(&request->reply, &list);
    return rc;
}

static int add_rows(struct request *request, const struct rows *found, struct wire_collection *list)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < found->count; i++) {
        const struct row *row = &found->rows[i];
        if (row->count == 0)
            continue;
        struct wire_collection cells = reply_begin_row(&request->reply, row->key, false);
        reply_add_cells(&request->reply, &cells, row->cells, row->count);
        reply_end_row(&request->reply, &cells);
        list->count++;
        rc = request_check_reply(request);
    }
    return rc;
}

static int get_rows(struct request *request, const struct slice *keys, size_t count)
{
    struct selection selection;
    int rc = request_selection(request, request->args.columns, &selection);
    struct wire_collection list = wire_begin_collection(&request->reply, 0, WIRE_LIST, WIRE_STRUCT);
    struct arena arena = {0};
    for (size_t done = 0, step = FIRST_STEP_KEYS; rc == 0 && done < count;) {
        struct rows found;
        step = MIN(step, count - done);
        rc = get(request, keys + done, step, &selection, &arena, &found);
        if (rc == 0)
            rc = add_rows(request, &found, &list);
        done += step;
        step = MIN(1 + step * STEP_BYTES / (1 + arena.bytes), STEP_KEYS_MAX);
        arena_reset(&arena);
    }
    arena_free(&arena);
    wire_end_collection(&request->reply, &list);
    return rc;
}

int handle_get_row(struct request *request)
{
    return get_rows(request, &request->args.row, 1);
}

int handle_get_rows(struct request *request)
{
    return get_rows(request, request->args.rows.items, request->args.rows.count);
}
