#include "engine/import/row_json.h"

#include "engine/base/text/text_line.h"
#include "engine/import/file_reader.h"
#include "engine/import/mapping.h"
#include "engine/model/column_set.h"
#include "engine/scan/scanner.h"

#define SMALL_ROW_BYTES MIB

/* Adds the cells as members. Returns false if the text would grow past SMALL_ROW_BYTES. */
static bool add_members(const struct rows *batch, struct buffer *out)
{
    for (const struct row *part = batch->rows; part < batch->rows + batch->count; part++) {
        for (size_t i = 0; i < part->count; i++) {
            if (out->len + part->cells[i].value.len > SMALL_ROW_BYTES)
                return false;
            json_write_member(out, &part->cells[i], text_line_trim(part->cells[i].value), NULL);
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

/* The state of parsing a text that must hold exactly one JSON object. */
struct object {
    struct arena arena;
    struct table_info info;
    struct mapping mapping;
    struct file_reader reader;
    bool whole;
    struct buffer text; /* The row borrows from this text. */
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

/* Parses the text into `object`, which the caller frees also after a failure. */
static int read_object(struct store *store, const char *table, struct slice text, bool ended,
                       struct object *object, struct call *call)
{
    static const struct import_terms terms = {.format = IMPORT_JSONL};
    *object = (struct object){.mapping = {table, &object->info.schema, &terms, .arena = &object->arena}};
    int rc = store_describe_if_shown(store, table, &object->arena, &object->info, call);
    if (rc == 0)
        rc = file_reader_open(&object->reader, &terms, &call->error);
    for (size_t at = 0; rc == 0 && at < text.len; at += FILE_STEP_BYTES) {
        file_reader_add(&object->reader, slice_head(slice_tail(text, at), FILE_STEP_BYTES));
        rc = take_objects(object, &call->error);
    }
    if (rc == 0 && ended) {
        file_reader_end(&object->reader);
        rc = take_objects(object, &call->error);
    }
    file_reader_close(&object->reader);
    return rc;
}

static void free_object(struct object *object)
{
    buffer_free(&object->text);
    arena_free(&object->arena);
}

/* Returns the largest cell of the next family, in name order, after the family of `previous`. Returns NULL
 * after the last family. The cells may be in any order. */
static const struct cell *largest_of_next_family(const struct row *row, const struct cell *previous)
{
    const struct cell *best = NULL;
    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (previous && slice_compare(cell->family, previous->family) <= 0)
            continue;
        const int order = best ? slice_compare(cell->family, best->family) : -1;
        if (order < 0 || (order == 0 && cell->value.len > best->value.len))
            best = cell;
    }
    return best;
}

/* Asks the store whether it would take the row. Checking the largest cell of each family is enough. The space
 * that the last check reserves covers all cells. */
static int admit_cells(struct store *store, const char *table, const struct row *row,
                       struct admission *admission, struct call *call)
{
    const struct cell *end = row->cells + row->count;
    size_t bytes = 0;
    for (const struct cell *cell = row->cells; cell < end; cell++)
        bytes += cell->qualifier.len + cell->value.len;
    int rc = 0;
    for (const struct cell *largest = NULL; rc == 0 && (largest = largest_of_next_family(row, largest));) {
        const struct place place = {table, row->key, {largest->family, largest->qualifier, SCOPE_COLUMN}};
        store_release(store, admission);
        *admission = (struct admission){.other_cells = row->count - 1,
                                        .other_bytes = bytes - largest->qualifier.len - largest->value.len};
        rc = store_admit(store, &place, largest->value.len, false, admission, call);
    }
    return rc;
}

int row_json_admit(struct store *store, const char *table, struct slice key, struct slice text,
                   struct admission *admission, struct call *call)
{
    struct object object;
    int rc = read_object(store, table, text, false, &object, call);
    object.row.key = key;
    if (rc == 0 && object.row.count > 0)
        rc = admit_cells(store, table, &object.row, admission, call);
    free_object(&object);
    return rc < 0 ? rc : object.whole;
}

/* This says what a write does to each column that its object names. */
struct row_update {
    struct column_set columns;
    struct operation *puts; /* Each column has a put, at its number in the set. */
    bool *needless;         /* A put is needless if it would only strip the stored value's newline. */
};

/* If two members name the same column, the later one wins. */
static int plan_puts(const struct row *row, struct arena *arena, struct row_update *update, struct error *err)
{
    update->puts = ARENA_NEW(arena, struct operation, row->count);
    update->needless = ARENA_NEW(arena, bool, row->count);
    if (!update->puts || !update->needless)
        return error_no_memory(err);
    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        update->puts[column_set_find(&update->columns, cell, 0)] = (struct operation){
            .kind = OPERATION_PUT,
            .column = {.family = cell->family, .qualifier = cell->qualifier},
            .value = cell->value,
        };
        if (column_set_add(&update->columns, cell->family, cell->qualifier, err) < 0)
            return err->code;
    }
    return 0;
}

static void note_needless_puts(const struct rows *stored, struct row_update *update)
{
    for (const struct row *part = stored->rows; part < stored->rows + stored->count; part++) {
        for (const struct cell *cell = part->cells; cell < part->cells + part->count; cell++) {
            const size_t i = column_set_find(&update->columns, cell, 0);
            if (i < column_set_count(&update->columns))
                update->needless[i] = cell->value.len != update->puts[i].value.len &&
                                      text_line_equal(cell->value, update->puts[i].value);
        }
    }
}

/* Marks puts that would only strip a stored value's final newline, which the row's JSON does not show. */
static int find_needless_puts(struct store *store, const char *table, struct slice key,
                              struct row_update *update, struct call *call)
{
    const struct scan_request request = {
        .scan.selection = {.columns = column_set_at(&update->columns, 0),
                           .column_count = column_set_count(&update->columns)},
        .keys = &key,
        .key_count = 1,
    };
    struct scanner *scanner = NULL;
    int rc = scanner_open(store, table, &request, &scanner, call);
    for (struct rows stored; rc >= 0 && (rc = scanner_next(scanner, &stored, call)) > 0;)
        note_needless_puts(&stored, update);
    scanner_close(scanner);
    return rc == -EACCES ? 0 : rc; /* Writing may be allowed where reading is not. */
}

static int put_row(struct store *store, const char *table, const struct row *row, bool admitted,
                   struct arena *arena, struct call *call)
{
    struct row_update update = {0};
    int rc = plan_puts(row, arena, &update, &call->error);
    if (rc == 0)
        rc = find_needless_puts(store, table, row->key, &update, call);
    struct mutation mutation = {.row = row->key, .operations = update.puts, .admitted = admitted};
    for (size_t i = 0; rc == 0 && i < column_set_count(&update.columns); i++)
        if (!update.needless[i])
            update.puts[mutation.count++] = update.puts[i];
    column_set_free(&update.columns);
    return mutation.count > 0 ? store_mutate(store, table, &mutation, 1, NULL, call) : rc;
}

int row_json_write(struct store *store, const char *table, struct slice key, struct slice text, bool admitted,
                   struct call *call)
{
    struct object object;
    int rc = read_object(store, table, text, true, &object, call);
    object.row.key = key;
    if (rc == 0 && object.row.count > 0)
        rc = put_row(store, table, &object.row, admitted, &object.arena, call);
    free_object(&object);
    return rc;
}
