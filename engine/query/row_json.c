#include "engine/query/row_json.h"

#include "engine/query/dump.h"
#include "engine/query/file_reader.h"
#include "engine/query/mapping.h"

int row_json_read(struct store *store, const char *table, struct slice key, struct buffer *out,
                  struct call *call)
{
    struct arena arena = {0};
    struct rows found;
    int rc = store_get(store, table, &key, 1, &(struct selection){0}, &arena, &found, call);
    if (rc >= 0) {
        json_write_opening(out, key);
        for (size_t i = 0; i < found.rows[0].count; i++)
            json_write_member(out, &found.rows[0].cells[i]);
        json_write_closing(out);
        rc = buffer_check(out, &call->error);
    }
    arena_free(&arena);
    return rc;
}

/* The one object of a text, as far as it is read. */
struct object {
    struct mapping mapping;
    struct file_reader reader;
    bool whole;
    struct row row;
};

static int take_objects(struct object *object, struct error *err)
{
    struct arena *arena = object->mapping.arena;
    struct fields fields;
    int rc;
    while ((rc = file_reader_next(&object->reader, &fields, err)) > 0) {
        if (object->whole)
            return error_set(err, -EINVAL, "a row takes one object; load several through .import");
        object->whole = true;
        fields.text = arena_copy(arena, buffer_slice(&object->reader.record.text)).data;
        rc = arena_check(arena, err);
        if (rc == 0)
            rc = mapping_map_members(&object->mapping, &fields, arena, &object->row, err);
        if (rc < 0)
            return rc;
    }
    return rc;
}

/* Returns 1 if the text has a whole object, whose cells then lie in the arena, and otherwise 0. */
static int parse_object(struct store *store, const char *table, struct slice text, bool ended,
                        struct arena *arena, struct row *row, struct call *call)
{
    static const struct import_terms terms = {.format = IMPORT_JSONL};
    struct table_info info;
    struct object object = {.mapping = {table, &info.schema, &terms, arena, .key_name = slice_of(KEY_NAME)}};
    int rc = store_describe(store, table, arena, &info, call);
    if (rc == 0)
        rc = file_reader_open(&object.reader, &terms, &call->error);
    for (size_t at = 0; rc == 0 && at < text.len; at += FILE_STEP_BYTES) {
        file_reader_add(&object.reader, slice_head(slice_tail(text, at), FILE_STEP_BYTES));
        rc = take_objects(&object, &call->error);
    }
    if (rc == 0 && ended) {
        file_reader_end(&object.reader);
        rc = take_objects(&object, &call->error);
    }
    file_reader_close(&object.reader);
    *row = object.row;
    return rc < 0 ? rc : object.whole;
}

static int put_cells(struct store *store, const char *table, struct slice key, const struct row *row,
                     struct arena *arena, struct call *call)
{
    struct operation *puts = ARENA_NEW(arena, struct operation, row->count);
    if (!puts)
        return error_no_memory(&call->error);
    for (size_t i = 0; i < row->count; i++) {
        const struct cell *cell = &row->cells[i];
        puts[i] = (struct operation){
            .kind = OPERATION_PUT,
            .column = {.family = cell->family, .qualifier = cell->qualifier},
            .value = cell->value,
        };
    }
    const struct mutation mutation = {.row = key, .operations = puts, .count = row->count};
    return store_mutate(store, table, &mutation, 1, NULL, call);
}

int row_json_write(struct store *store, const char *table, struct slice key, struct slice text,
                   struct call *call)
{
    struct arena arena = {0};
    struct row row;
    int rc = parse_object(store, table, text, true, &arena, &row, call);
    if (rc > 0 && row.count > 0)
        rc = put_cells(store, table, key, &row, &arena, call);
    arena_free(&arena);
    return MIN(rc, 0);
}

int row_json_check(struct store *store, const char *table, struct slice text, struct call *call)
{
    struct arena arena = {0};
    struct row row;
    const int rc = parse_object(store, table, text, false, &arena, &row, call);
    arena_free(&arena);
    return rc;
}
