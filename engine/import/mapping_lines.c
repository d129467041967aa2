/* Maps the lines of CSV and TSV, and explains those that do not fit the header. */
#include <inttypes.h>

#include "engine/formats/dump.h"
#include "engine/import/mapping_parts.h"

#define SHOWN_HEADER_MAX 200

/* ---- Lines that do not fit ---- */

/* Refuses a quoted field in TSV from another program. Quotes are data in TSV, but spreadsheets add them. */
static int check_unquoted(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    if (mapping->terms->format != IMPORT_TSV || !mapping->header.foreign || mapping->terms->verbatim)
        return 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct slice text = field_bytes(fields, i);
        if (text.len >= 2 && text.data[0] == '"' &&
            (text.data[text.len - 1] == '"' || fields->count != mapping->header.field_count))
            return error_set(err, -EINVAL,
                             "field %zu is in quotes; add format=csv if a spreadsheet put them there, or "
                             "verbatim to keep them",
                             i + 1);
    }
    return 0;
}

/* Returns true if this is the first line after the header, and may be the real header below a title. */
static bool may_be_real_header(const struct mapping *mapping, const struct fields *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        if (mapping_looks_like_data(field_bytes(fields, i)))
            return false;
    return mapping->records == 0 && mapping->header.line > 0;
}

static int suggest_title(const struct fields *fields, struct error *err)
{
    return error_append(err, "; if this line is the header and those above are a title, use skip=%" PRIu64,
                        fields->line - 1);
}

/* Suggests a header= term, with a made-up name for each nameless field among the first `count`. */
static int suggest_names(const struct file_header *header, size_t count, struct error *err)
{
    struct buffer list = {0};
    for (size_t i = 0; i < header->field_count && list.len <= SHOWN_HEADER_MAX; i++) {
        buffer_add_text(&list, i > 0 ? "," : "");
        if (mapping_trim(header->names[i]).len > 0)
            mapping_add_list_item(&list, mapping_trim(header->names[i]));
        else if (i < count)
            buffer_printf(&list, "field%zu", i + 1);
    }
    error_append(err, "; name every field with header=%s",
                 list.len <= SHOWN_HEADER_MAX ? buffer_text(&list) : "");
    buffer_free(&list);
    return header->line == 0 ? -EINVAL : error_append(err, " and skip=%" PRIu64, header->line);
}

static int refuse_nameless(const struct mapping *mapping, const struct fields *fields, size_t field,
                           struct error *err)
{
    const struct file_header *header = &mapping->header;
    size_t names = 0;
    for (size_t i = 0; i < header->field_count; i++)
        names += mapping_trim(header->names[i]).len > 0;
    size_t filled = fields->count;
    while (fields->items[filled - 1].len == 0)
        filled--;
    error_describe(err, -EINVAL, REASON_NONE, "field %zu has a value, but no name in the header", field + 1);
    /* A mostly empty header may really be a title, which a spreadsheet pads with empty fields. */
    if (names <= header->field_count / 2 && may_be_real_header(mapping, fields)) {
        suggest_title(fields, err);
        return error_append(err, "; otherwise also name every field with header=");
    }
    return suggest_names(header, MAX(header->named_count, filled), err);
}

static bool holds_separator(struct slice text)
{
    for (const char *separator = ",;|\t"; *separator; separator++)
        if (text.len > 0 && memchr(text.data, *separator, text.len))
            return true;
    return false;
}

static void describe_lone_field(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    error_describe(err, -EINVAL, REASON_NONE,
                   "the header has one field, which leaves none to store; if its fields are set apart "
                   "otherwise, say how with %s",
                   mapping->terms->format == IMPORT_TSV ? "format=csv" : "separator=");
    if (fields->count == 1 && !holds_separator(mapping->header.names[0]) &&
        !holds_separator(field_bytes(fields, 0)))
        error_append(err, "; if it has only this one, store it with autokey");
}

static int check_field_count(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    const struct file_header *header = &mapping->header;
    size_t count = fields->count;
    while (count > header->field_count && fields->items[count - 1].len == 0)
        count--;
    if (header->field_count == 1 && header->target_count == 0)
        describe_lone_field(mapping, fields, err);
    else if (count > header->field_count || count < header->named_count)
        error_describe(err, -EINVAL, REASON_NONE, "it has %zu field%s, but the header has %zu", fields->count,
                       fields->count == 1 ? "" : "s", header->field_count);
    else
        return 0;
    if (slice_starts_with(field_bytes(fields, 0), slice_of("#")))
        return error_append(err, "; # begins no comment, so take such lines out, as grep -v '^#' does");
    const bool has_several = fields->count > 1 || holds_separator(field_bytes(fields, 0));
    return has_several && may_be_real_header(mapping, fields) ? suggest_title(fields, err) : -EINVAL;
}

/* ---- Lines that fit ---- */

static int map_dump_line(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                         struct row *row, struct error *err)
{
    struct cell *cell = arena_alloc(arena, sizeof *cell);
    if (!cell)
        return error_no_memory(err);
    *row = (struct row){.cells = cell, .count = 1};
    const struct slice key = field_bytes(fields, DUMP_ROW);
    struct field_target target;
    int rc = mapping_make_key(mapping, &key, arena, &row->key, err);
    if (rc == 0 && fields->items[DUMP_COLUMN].len == 0)
        rc = error_set(err, -EINVAL, "the column is empty");
    if (rc == 0)
        rc = mapping_find_target(mapping, field_bytes(fields, DUMP_COLUMN), &target, err);
    if (rc == 0)
        rc = field_target_make_cell(&target, field_bytes(fields, DUMP_VALUE), arena, cell, err);
    if (rc == 0)
        rc = mapping_parse_time(slice_of(dump_header[DUMP_TIMESTAMP]), field_bytes(fields, DUMP_TIMESTAMP),
                                &cell->timestamp, err);
    if (rc == 0 && fields->count > DUMP_EXPIRES && fields->items[DUMP_EXPIRES].len > 0)
        rc = mapping_parse_time(slice_of(dump_header[DUMP_EXPIRES]), field_bytes(fields, DUMP_EXPIRES),
                                &cell->expires, err);
    return rc;
}

static int map_values(const struct mapping *mapping, const struct fields *fields, struct arena *arena,
                      struct cell *cells, size_t *count, struct error *err)
{
    const struct field_target *end = mapping->header.targets + mapping->header.target_count;
    for (const struct field_target *target = mapping->header.targets; target < end; target++) {
        if (target->field >= fields->count || !field_has_value(fields, target->field))
            continue;
        const struct slice value = field_bytes(fields, target->field);
        if (target->column.family.len > 0) {
            const int rc = field_target_make_cell(target, value, arena, &cells[(*count)++], err);
            if (rc < 0)
                return rc;
        } else if (value.len > 0) {
            return refuse_nameless(mapping, fields, target->field, err);
        }
    }
    return 0;
}

static int map_row_line(const struct mapping *mapping, const struct fields *fields, struct arena *arena,
                        struct row *row, struct error *err)
{
    const struct file_header *header = &mapping->header;
    struct cell *cells = arena_alloc(arena, header->target_count * sizeof *cells);
    struct slice *key_values = arena_alloc(arena, mapping->key_count * sizeof *key_values);
    if (!cells || !key_values)
        return error_no_memory(err);
    for (size_t i = 0; i < mapping->key_count; i++)
        key_values[i] = field_bytes(fields, header->key_fields[i]);
    *row = (struct row){.cells = cells};
    int rc = mapping_make_key(mapping, key_values, arena, &row->key, err);
    if (rc == 0)
        rc = map_values(mapping, fields, arena, cells, &row->count, err);
    if (rc == 0 && header->time_field != NO_FIELD)
        rc = mapping_stamp_cells(mapping, field_bytes(fields, header->time_field), cells, row->count, err);
    return rc;
}

static int take_header_line(struct mapping *mapping, const struct fields *fields, struct error *err)
{
    struct slice *names = ARENA_NEW(mapping->arena, struct slice, fields->count);
    for (size_t i = 0; names && i < fields->count; i++)
        names[i] = arena_copy(mapping->arena, field_bytes(fields, i));
    if (!names || mapping->arena->failed)
        return error_no_memory(err);
    const int rc = mapping_take_header(mapping, names, fields->count, fields->line, err);
    return check_unquoted(mapping, fields, err) < 0 ? -EINVAL : rc;
}

int mapping_map_line(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                     struct row *row, struct error *err)
{
    if (mapping->header.field_count == 0)
        return take_header_line(mapping, fields, err);
    int rc = check_unquoted(mapping, fields, err);
    if (rc == 0)
        rc = check_field_count(mapping, fields, err);
    if (rc == 0)
        rc = mapping->dump ? map_dump_line(mapping, fields, arena, row, err)
                           : map_row_line(mapping, fields, arena, row, err);
    return rc < 0 ? rc : 1;
}
