#include <inttypes.h>

#include "engine/base/text/number.h"
#include "engine/import/mapping_parts.h"

#define KEY_JOINER '_'

struct slice mapping_trim(struct slice text)
{
    while (text.len > 0 && text.data[0] == ' ')
        text = slice_tail(text, 1);
    while (text.len > 0 && text.data[text.len - 1] == ' ')
        text.len--;
    return text;
}

void mapping_add_list_item(struct buffer *out, struct slice name)
{
    for (bool more = true; more;) {
        struct slice part;
        more = slice_cut(name, ',', &part, &name);
        escape_bytes(out, part, ESCAPE_QUALIFIER);
        buffer_add_text(out, more ? "\\x2C" : "");
    }
}

/* ---- Columns and values ---- */

bool mapping_has_family(const struct mapping *mapping, struct slice name)
{
    return mapping->schema->hidden ? name.len > 0 : schema_family(mapping->schema, name) != NULL;
}

static int refuse_family(const struct mapping *mapping, struct slice name, struct slice family,
                         struct error *err)
{
    schema_no_family(mapping->schema, mapping->table, family, err);
    if (mapping->dump || mapping->schema->hidden)
        return -EINVAL;
    error_append(err, "; if all of \"%s\" is a qualifier, give an import its family, as in family=%s",
                 SHOWN(name), SHOWN(mapping->schema->families[0].name));
    return -EINVAL;
}

static int choose_column(const struct mapping *mapping, struct slice name, struct column *column,
                         struct error *err)
{
    const struct table_schema *schema = mapping->schema;
    const struct slice chosen = mapping->terms->family;
    *column = column_parse(name);
    if (column->scope == SCOPE_COLUMN && mapping_has_family(mapping, column->family))
        return 0;
    /* The family is unknown. With family=, the whole name becomes a qualifier, but never in a dump. */
    if (column->scope == SCOPE_COLUMN && (chosen.len == 0 || mapping->dump))
        return refuse_family(mapping, name, column->family, err);
    if (chosen.len == 0 && schema->hidden)
        return error_set(
            err, -EINVAL,
            "\"%s\" names no family; write family:qualifier, or choose one for an import with family=",
            SHOWN(name));
    if (chosen.len == 0 && schema->family_count > 1)
        return error_set(err, -EINVAL,
                         "\"%s\" names no family, and the table has several; write family:qualifier, or "
                         "choose one for an import, as in family=%s",
                         SHOWN(name), SHOWN(schema->families[0].name));
    *column = (struct column){chosen.len > 0 ? chosen : schema->families[0].name, name, SCOPE_COLUMN};
    return 0;
}

int mapping_find_target(struct mapping *mapping, struct slice name, struct field_target *target,
                        struct error *err)
{
    struct column column;
    int rc = choose_column(mapping, name, &column, err);
    *target = (struct field_target){.column = column};
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next)
        if (column_order(&column, &integer->column) == 0)
            target->integer_bytes = integer->bytes;
    if (rc == 0)
        rc = cell_size_check(column.qualifier, 0, err);
    if (rc < 0 || !mapping->terms->sync)
        return rc;
    if (column_set_count(&mapping->named) == RECORD_FIELDS_MAX)
        return error_set(err, -EFBIG, "a sync takes at most %zu columns", RECORD_FIELDS_MAX);
    return column_set_add(&mapping->named, column.family, column.qualifier, err);
}

int mapping_encode_integer(struct cell *cell, size_t bytes, struct arena *arena, struct error *err)
{
    int64_t number;
    if (!parse_int64(mapping_trim(slice_chomp(cell->value)), &number) ||
        (bytes == sizeof(int32_t) && (number < INT32_MIN || number > INT32_MAX)))
        return error_set(err, -EINVAL, "%s:%s: \"%s\" is no integer of %zu bits", SHOWN(cell->family),
                         SHOWN(cell->qualifier), SHOWN(cell->value), bytes * 8);
    const uint64_t big_endian = htobe64((uint64_t)number);
    cell->value =
        arena_copy(arena, slice_tail(slice_at(&big_endian, sizeof big_endian), sizeof big_endian - bytes));
    return arena_check(arena, err);
}

/* ---- Keys and times ---- */

static struct slice join_key(const struct slice *values, size_t count, struct arena *arena)
{
    size_t len = 0;
    for (size_t i = 0; i < count; i++)
        len += values[i].len;
    uint8_t *key = len > 0 ? arena_alloc(arena, len + count) : NULL;
    if (!key)
        return slice_of("");
    uint8_t *to = key;
    for (size_t i = 0; i < count; i++) {
        to = slice_write(to, values[i]);
        *to++ = KEY_JOINER;
    }
    return slice_at(key, len + count - 1);
}

int mapping_make_key(const struct mapping *mapping, const struct slice *values, struct arena *arena,
                     struct slice *key, struct error *err)
{
    if (mapping->key_count == 0)
        *key = autokey_make(&mapping->autokey, mapping->records + 1, arena);
    else
        *key = mapping->key_count == 1 ? values[0] : join_key(values, mapping->key_count, arena);
    if (arena->failed)
        return error_no_memory(err);
    if (key->len == 0)
        return error_set(err, -EINVAL, "the key is empty; key= chooses its column");
    return row_key_check(*key, err);
}

int mapping_parse_time(struct slice name, struct slice text, int64_t *ms, struct error *err)
{
    if (!parse_timestamp(text, ms))
        return error_set(err, -EINVAL, "%s: \"%s\" is neither milliseconds nor an ISO 8601 time", SHOWN(name),
                         SHOWN(text));
    return timestamp_check(*ms, err);
}

int mapping_stamp_cells(const struct mapping *mapping, struct slice text, struct cell *cells, size_t count,
                        struct error *err)
{
    int64_t ms;
    text = mapping_trim(text);
    const bool is_number = parse_int64(text, &ms);
    /* Refuse 8 or 10 digits, which as milliseconds mean early 1970. HBASE_TS_KEY takes any number. */
    if (is_number && (text.len == 8 || text.len == 10) && !slice_is(mapping->time_name, IMPORTTSV_TIME))
        return error_set(err, -EINVAL, "%s: %s looks like %s", SHOWN(mapping->time_name), SHOWN(text),
                         text.len == 8 ? "a date; write it as YYYY-MM-DD"
                                       : "seconds; add 000 to each time to make it milliseconds");
    const int rc = mapping_parse_time(mapping->time_name, text, &ms, err);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        cells[i].timestamp = ms;
        cells[i].expires = mapping->terms->ttl_ms > 0 ? mapping->expires : NEVER;
    }
    return rc;
}

/* ---- The interface ---- */

static int check_families(const struct mapping *mapping, struct error *err)
{
    const struct slice family = mapping->terms->family;
    if (family.len > 0 && !mapping_has_family(mapping, family))
        return schema_no_family(mapping->schema, mapping->table, family, err);
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next)
        if (!mapping_has_family(mapping, integer->column.family))
            return schema_no_family(mapping->schema, mapping->table, integer->column.family, err);
    return 0;
}

int mapping_start(struct mapping *mapping, struct error *err)
{
    const struct import_terms *terms = mapping->terms;
    mapping->key_names = terms->keys;
    mapping->key_count = terms->key_count;
    mapping->time_name = terms->timestamp;
    const int rc = check_families(mapping, err);
    return rc < 0 || !terms->header
               ? rc
               : mapping_take_header(mapping, terms->header, terms->header_count, 0, err);
}

int mapping_map_record(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                       struct row *row, struct error *err)
{
    const int rc = mapping->terms->format == IMPORT_JSONL
                       ? mapping_map_object(mapping, fields, arena, row, err)
                       : mapping_map_line(mapping, fields, arena, row, err);
    mapping->records += rc > 0;
    return rc < 0 ? error_prefix(err, "line %" PRIu64, fields->line) : rc;
}
