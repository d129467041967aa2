#include "engine/query/row_json.h"

#include "engine/query/dump.h"
#include "engine/query/file_reader.h"
#include "engine/query/mapping.h"
#include "engine/scanner.h"

#define SMALL_ROW_BYTES MIB

/* Returns false once the text would not stay small. */
static bool add_members(const struct rows *batch, struct buffer *out)
{
    for (const struct row *part = batch->rows; part < batch->rows + batch->count; part++) {
        for (size_t i = 0; i < part->count; i++) {
            if (out->len + part->cells[i].value.len > SMALL_ROW_BYTES)
                return false;
            json_write_member(out, &part->cells[i], NULL);
        }
    }
    return true;
}

int row_json_read(struct store *store, const char *table, struct slice key, struct buffer *out,
                  struct call *call)
{
    const struct scan_request request = {.keys = &key, .key_count = 1};
    struct scanner *scanner;
    int rc = scanner_open(store, table, &request, &scanner, call);
    if (rc < 0)
        return rc;
    json_write_opening(out, key);
    bool small = true;
    for (struct rows batch; small && (rc = scanner_next(scanner, &batch, call)) > 0;)
        small = add_members(&batch, out);
    json_write_closing(out);
    scanner_close(scanner);
    if (rc >= 0)
        rc = buffer_check(out, &call->error);
    return rc < 0 ? rc : small;
}

/* The one object of a text, as far as it is read. */
struct object {
    struct mapping mapping;
    struct file_reader reader;
    bool whole;
    struct buffer text; /* that the row borrows from */
    struct row row;
};

static int take_objects(struct object *object, struct error *err)
{
    struct fields fields;
    int rc;
    while ((rc = file_reader_next(&object->reader, &fields, err)) > 0) {
        if (object->whole)
            return error_set(err, -EINVAL, "a row takes one object; load several through .import");
        object->whole = true;
        object->text = object->reader.record.text;
        object->reader.record.text = (struct buffer){0};
        rc = mapping_map_members(&object->mapping, &fields, object->mapping.arena, &object->row, err);
        if (rc < 0)
            return rc;
    }
    return rc;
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

/* Returns 1 if the text has a whole object, and otherwise 0. With a `key` the text has ended, and the object
 * is put into that row. */
static int take_text(struct store *store, const char *table, struct slice text, const struct slice *key,
                     struct call *call)
{
    static const struct import_terms terms = {.format = IMPORT_JSONL};
    struct arena arena = {0};
    struct table_info info;
    struct object object = {.mapping = {table, &info.schema, &terms, &arena, .key_name = slice_of(KEY_NAME)}};
    int rc = store_describe_if_shown(store, table, &arena, &info, call);
    if (rc == 0)
        rc = file_reader_open(&object.reader, &terms, &call->error);
    for (size_t at = 0; rc == 0 && at < text.len; at += FILE_STEP_BYTES) {
        file_reader_add(&object.reader, slice_head(slice_tail(text, at), FILE_STEP_BYTES));
        rc = take_objects(&object, &call->error);
    }
    if (rc == 0 && key) {
        file_reader_end(&object.reader);
        rc = take_objects(&object, &call->error);
    }
    file_reader_close(&object.reader);
    if (rc == 0 && key && object.row.count > 0)
        rc = put_cells(store, table, *key, &object.row, &arena, call);
    buffer_free(&object.text);
    arena_free(&arena);
    return rc < 0 ? rc : object.whole;
}

int row_json_write(struct store *store, const char *table, struct slice key, struct slice text,
                   struct call *call)
{
    const int rc = take_text(store, table, text, &key, call);
    return MIN(rc, 0);
}

int row_json_check(struct store *store, const char *table, struct slice text, struct call *call)
{
    return take_text(store, table, text, NULL, call);
}
