#include "engine/query/mapping.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/base/number.h"
#include "engine/base/suggest.h"
#include "engine/model/mutation.h"
#include "engine/model/names.h"
#include "engine/query/dump.h"

/* Where a field's value goes. */
struct target {
    size_t field;
    struct slice family; /* empty for a field that the header leaves nameless */
    uint32_t versions;
    struct slice qualifier;
    size_t integer_bytes; /* 0 for text */
};

/* ---- Names and values ---- */

static struct slice trimmed(struct slice text)
{
    while (text.len > 0 && text.data[0] == ' ')
        text = slice_tail(text, 1);
    while (text.len > 0 && text.data[text.len - 1] == ' ')
        text.len--;
    return text;
}

static bool targets_integer(const struct target *target, const struct integer_column *integer)
{
    return slice_equal(integer->column.family, target->family) &&
           slice_equal(integer->column.qualifier, target->qualifier);
}

/* Where the schema is hidden it has no families, and the store checks the name. */
static uint32_t versions_kept(const struct mapping *mapping, struct slice name)
{
    const struct family_schema *family = schema_family(mapping->schema, name);
    return family ? family->versions : mapping->schema->family_count == 0 && name.len > 0 ? UINT32_MAX : 0;
}

static int find_target(const struct mapping *mapping, struct slice name, struct target *target,
                       struct error *err)
{
    const struct table_schema *schema = mapping->schema;
    struct column column = column_parse(name);
    if (column.scope != SCOPE_COLUMN) {
        column = (struct column){.family = mapping->terms->family, .qualifier = name};
        if (column.family.len == 0 && schema->family_count == 0)
            return error_set(
                err, -EINVAL,
                "\"%s\" names no family; write family:qualifier, or choose one for an import with family=",
                SHOWN(name));
        if (column.family.len == 0 && schema->family_count > 1)
            return error_set(err, -EINVAL,
                             "\"%s\" names no family, and the table has several; write family:qualifier, or "
                             "choose one for an import, as in family=%s",
                             SHOWN(name), SHOWN(schema->families[0].name));
        if (column.family.len == 0)
            column.family = schema->families[0].name;
    }
    *target = (struct target){.family = column.family,
                              .versions = versions_kept(mapping, column.family),
                              .qualifier = column.qualifier};
    if (target->versions == 0) {
        schema_no_family(schema, mapping->table, column.family, err);
        return -EINVAL;
    }
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next)
        if (targets_integer(target, integer))
            target->integer_bytes = integer->bytes;
    return cell_size_check(column.qualifier, 0, err);
}

static int encode_integer(struct cell *cell, size_t bytes, struct arena *arena, struct error *err)
{
    int64_t number;
    if (!parse_int64(trimmed(slice_chomp(cell->value)), &number) ||
        (bytes == sizeof(int32_t) && (number < INT32_MIN || number > INT32_MAX)))
        return error_set(err, -EINVAL, "%s:%s: \"%s\" is no integer of %zu bits", SHOWN(cell->family),
                         SHOWN(cell->qualifier), SHOWN(cell->value), bytes * 8);
    const uint64_t big_endian = htobe64((uint64_t)number);
    cell->value =
        arena_copy(arena, slice_tail(slice_at(&big_endian, sizeof big_endian), sizeof big_endian - bytes));
    return 0;
}

static inline int make_cell(const struct target *target, struct slice value, struct arena *arena,
                            struct cell *cell, struct error *err)
{
    *cell = (struct cell){target->family, target->qualifier, value, .expires = NEVER};
    if (target->integer_bytes > 0 && value.len > 0)
        return encode_integer(cell, target->integer_bytes, arena, err);
    return value.len > VALUE_MAX ? cell_size_check(cell->qualifier, value.len, err) : 0;
}

static int check_families(const struct mapping *mapping, struct error *err)
{
    const struct slice family = mapping->terms->family;
    if (family.len > 0 && versions_kept(mapping, family) == 0)
        return schema_no_family(mapping->schema, mapping->table, family, err);
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next)
        if (versions_kept(mapping, integer->column.family) == 0)
            return schema_no_family(mapping->schema, mapping->table, integer->column.family, err);
    return 0;
}

/* Quotes are data in TSV, but a spreadsheet that saves with tabs puts them around some fields. */
static int check_unquoted(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    if (mapping->terms->format != IMPORT_TSV || !mapping->foreign || mapping->terms->verbatim)
        return 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct slice text = field_bytes(fields, i);
        if (text.len >= 2 && text.data[0] == '"' &&
            (text.data[text.len - 1] == '"' || fields->count != mapping->field_count))
            return error_set(err, -EINVAL,
                             "field %zu is in quotes; add format=csv if a spreadsheet put them there, or "
                             "verbatim to keep them",
                             i + 1);
    }
    return 0;
}

/* ---- The header ---- */

/* Spaces around a name are dropped, except in the exact name of a column, as an output writes it. */
static struct slice header_name(const struct mapping *mapping, struct slice name)
{
    const struct column column = column_parse(name);
    return column.scope == SCOPE_COLUMN && versions_kept(mapping, column.family) > 0 && name.data[0] != ' '
               ? name
               : trimmed(name);
}

static int refuse_key(const struct mapping *mapping, const struct slice *names, struct error *err)
{
    const struct slice wanted = mapping->terms->key;
    struct suggestion suggestion = {.word = wanted};
    for (size_t i = 0; i < mapping->field_count; i++) {
        const char *name = arena_text(mapping->arena, trimmed(names[i]));
        suggestion_consider(&suggestion, name ? name : "");
    }
    if (suggestion.best)
        return error_set(err, -EINVAL, "the header has no \"%s\"; did you mean key=%s?", SHOWN(wanted),
                         SHOWN(slice_of(suggestion.best)));
    return error_set(err, -EINVAL,
                     "the header has no \"%s\" for key=, and starts with \"%s\"; skip= leaves a title out",
                     SHOWN(wanted), SHOWN(names[0]));
}

static int find_key_field(struct mapping *mapping, const struct slice *names, struct error *err)
{
    const bool chosen = mapping->terms->key.len > 0;
    for (size_t i = 0; i < mapping->field_count; i++)
        if (slice_equal(trimmed(names[i]), chosen ? mapping->terms->key : slice_of(KEY_NAME))) {
            mapping->key_field = i;
            return 0;
        }
    return chosen ? refuse_key(mapping, names, err) : 0;
}

static int target_order(const void *first, const void *second)
{
    const struct target *a = first;
    const struct target *b = second;
    if (a->family.len == 0 || b->family.len == 0)
        return (a->family.len == 0) - (b->family.len == 0);
    const int order = slice_compare(a->family, b->family);
    return order != 0 ? order : slice_compare(a->qualifier, b->qualifier);
}

static int check_targets(const struct mapping *mapping, struct error *err)
{
    const struct target *targets = mapping->targets;
    const size_t count = mapping->field_count - 1;
    for (size_t i = 1; i < count && targets[i].family.len > 0; i++)
        if (target_order(&targets[i - 1], &targets[i]) == 0)
            return error_set(err, -EINVAL,
                             "the header names %s:%s twice; if the file has no header, give one with header=",
                             SHOWN(targets[i].family), SHOWN(targets[i].qualifier));
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next) {
        size_t i = 0;
        while (i < count && !targets_integer(&targets[i], integer))
            i++;
        if (i == count)
            return error_set(err, -EINVAL,
                             "the header has no %s:%s for int%zu=", SHOWN(integer->column.family),
                             SHOWN(integer->column.qualifier), integer->bytes * 8);
    }
    return 0;
}

static int find_targets(struct mapping *mapping, const struct slice *names, struct error *err)
{
    mapping->targets = ARENA_NEW(mapping->arena, struct target, mapping->field_count);
    if (!mapping->targets)
        return error_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < mapping->field_count; i++) {
        const struct slice name = header_name(mapping, names[i]);
        if (name.len > 0 || i == mapping->key_field)
            mapping->named_count = i + 1;
        if (i == mapping->key_field)
            continue;
        if (name.len > 0 && find_target(mapping, name, &mapping->targets[count], err) < 0)
            return error_prefix(err, "field %zu of the header (skip= leaves a title out)", i + 1);
        mapping->targets[count++].field = i;
    }
    qsort(mapping->targets, count, sizeof *mapping->targets, target_order);
    return check_targets(mapping, err);
}

/* Returns 1 for the header of a dump, in any letter case, and 0 for that of ordinary rows. */
static int is_dump_header(const struct mapping *mapping, const struct slice *names, size_t count,
                          struct error *err)
{
    size_t named = 0;
    size_t in_place = 0;
    unsigned present = 1U << DUMP_EXPIRES; /* a bit for each field; this one is the likeliest to be cut off */
    for (size_t i = 0; i < count; i++) {
        named += trimmed(names[i]).len > 0;
        for (size_t field = 0; field < DUMP_FIELD_COUNT; field++) {
            const bool same = keyword_is(trimmed(names[i]), dump_header[field]);
            present |= (unsigned)same << field;
            in_place += same && field == i;
        }
    }
    if (named == DUMP_FIELD_COUNT && in_place == DUMP_FIELD_COUNT)
        return 1;
    /* As ordinary rows, all the cells of each row would fall onto the same few columns. */
    if (present == (1U << DUMP_FIELD_COUNT) - 1 && mapping->terms->key.len == 0)
        return error_set(err, -EINVAL,
                         "the header is nearly that of a dump, which is row, column, timestamp, value, "
                         "expires; make it so, or name the key with key= to load ordinary rows");
    return 0;
}

static int take_names(struct mapping *mapping, const struct slice *names, size_t count, uint64_t line,
                      struct error *err)
{
    const int dump = is_dump_header(mapping, names, count, err);
    if (dump < 0)
        return dump;
    mapping->dump = dump;
    mapping->field_count = dump ? DUMP_FIELD_COUNT : count;
    mapping->header_line = line;
    mapping->foreign = !slice_is(names[0], KEY_NAME);
    if (mapping->dump) {
        mapping->named_count = DUMP_EXPIRES; /* an editor may have stripped the last tab */
        if (mapping->terms->ttl_ms != 0 || mapping->terms->key.len > 0)
            return error_set(err, -EINVAL, "key= and ttl= do not apply to a dump, which has its own");
        return 0;
    }
    const int rc = find_key_field(mapping, names, err);
    mapping->key_name = trimmed(names[mapping->key_field]);
    return rc < 0 ? rc : find_targets(mapping, names, err);
}

static int take_header(struct mapping *mapping, const struct fields *fields, struct error *err)
{
    struct slice *names = ARENA_NEW(mapping->arena, struct slice, fields->count);
    for (size_t i = 0; names && i < fields->count; i++)
        names[i] = arena_copy(mapping->arena, field_bytes(fields, i));
    if (!names || mapping->arena->failed)
        return error_no_memory(err);
    const int rc = take_names(mapping, names, fields->count, fields->line, err);
    return check_unquoted(mapping, fields, err) < 0 ? -EINVAL : rc;
}

int mapping_start(struct mapping *mapping, struct error *err)
{
    const struct import_terms *terms = mapping->terms;
    const int rc = check_families(mapping, err);
    return rc < 0 || !terms->header ? rc : take_names(mapping, terms->header, terms->header_count, 0, err);
}

/* ---- Lines of CSV and TSV ---- */

static bool looks_like_comment(struct slice text)
{
    return text.len > 0 && text.data[0] == '#';
}

/* For a line that does not fit the header. If it is the very first, the header is the likelier culprit. */
static int explain_misfit(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    const size_t used = strlen(err->message);
    if (looks_like_comment(field_bytes(fields, 0)) ||
        (mapping->rows == 0 && looks_like_comment(mapping->key_name)))
        (void)snprintf(err->message + used, sizeof err->message - used,
                       "; # begins no comment, so take such lines out, as grep -v '^#' does");
    else if (mapping->rows == 0 && mapping->header_line > 0)
        (void)snprintf(err->message + used, sizeof err->message - used,
                       "; if this line is the header and those above are a title, add skip=%" PRIu64,
                       fields->line - 1);
    return err->code;
}

static int check_field_count(const struct mapping *mapping, const struct fields *fields, struct error *err)
{
    size_t count = fields->count;
    while (count > mapping->field_count && fields->items[count - 1].len == 0)
        count--;
    if (mapping->field_count == 1)
        error_describe(err, -EINVAL, REASON_NONE,
                       "the header has one field, which leaves none to store; if its fields are set apart "
                       "otherwise, say how with %s",
                       mapping->terms->format == IMPORT_TSV ? "format=csv" : "separator=");
    else if (count > mapping->field_count || count < mapping->named_count)
        error_describe(err, -EINVAL, REASON_NONE, "it has %zu field%s, but the header has %zu", fields->count,
                       fields->count == 1 ? "" : "s", mapping->field_count);
    else
        return 0;
    return explain_misfit(mapping, fields, err);
}

static int check_key(struct slice key, struct error *err)
{
    if (key.len == 0)
        return error_set(err, -EINVAL, "the key is empty; key= chooses its column");
    return row_key_check(key, err);
}

/* The loader refuses too many versions wherever they stand, but only here can the line be named. */
static int count_version(struct mapping *mapping, const struct fields *fields, const struct target *target,
                         int64_t timestamp, struct error *err)
{
    struct version_run *run = &mapping->run;
    const struct slice key = field_bytes(fields, DUMP_ROW);
    const struct slice column = field_bytes(fields, DUMP_COLUMN);
    const bool same_row = slice_equal(key, buffer_slice(&run->key));
    mapping->rows += !same_row;
    if (!same_row || !slice_equal(column, buffer_slice(&run->column))) {
        buffer_set(&run->key, key);
        buffer_set(&run->column, column);
        run->count = 0;
    }
    if (run->count == 0 || timestamp < run->oldest) {
        run->oldest = timestamp;
        run->count++;
    }
    if (run->count > target->versions)
        return error_set(err, -EINVAL,
                         "%s of row %s has more versions than the %" PRIu32
                         " that its family keeps; raise VERSIONS",
                         SHOWN(column), SHOWN(key), target->versions);
    return run->key.failed || run->column.failed ? error_no_memory(err) : 0;
}

static int parse_time(const struct fields *fields, enum dump_field field, int64_t *ms, struct error *err)
{
    if (!parse_timestamp(field_bytes(fields, field), ms))
        return error_set(err, -EINVAL, "%s: \"%s\" is neither milliseconds nor an ISO 8601 time",
                         dump_header[field], SHOWN(field_bytes(fields, field)));
    return timestamp_check(*ms, err);
}

static int map_version(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                       struct cell *cell, struct error *err)
{
    if (fields->items[DUMP_COLUMN].len == 0)
        return error_set(err, -EINVAL, "the column is empty");
    struct target target;
    int rc = find_target(mapping, field_bytes(fields, DUMP_COLUMN), &target, err);
    if (rc == 0)
        rc = make_cell(&target, field_bytes(fields, DUMP_VALUE), arena, cell, err);
    if (rc == 0)
        rc = parse_time(fields, DUMP_TIMESTAMP, &cell->timestamp, err);
    if (rc == 0 && fields->count > DUMP_EXPIRES && fields->items[DUMP_EXPIRES].len > 0)
        rc = parse_time(fields, DUMP_EXPIRES, &cell->expires, err);
    return rc < 0 ? rc : count_version(mapping, fields, &target, cell->timestamp, err);
}

static int map_values(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                      struct cell *cells, size_t *count, struct error *err)
{
    const struct target *end = mapping->targets + mapping->field_count - 1;
    for (const struct target *target = mapping->targets; target < end; target++) {
        if (target->field >= fields->count || !field_has_value(fields, target->field))
            continue;
        const struct slice value = field_bytes(fields, target->field);
        if (target->family.len > 0) {
            const int rc = make_cell(target, value, arena, &cells[(*count)++], err);
            if (rc < 0)
                return rc;
        } else if (value.len > 0) {
            error_describe(err, -EINVAL, REASON_NONE, "field %zu has a value, but no name in the header",
                           target->field + 1);
            return explain_misfit(mapping, fields, err);
        }
    }
    mapping->rows++;
    return 0;
}

static int map_line(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                    struct row *row, struct error *err)
{
    int rc = check_unquoted(mapping, fields, err);
    if (rc == 0)
        rc = check_field_count(mapping, fields, err);
    if (rc < 0)
        return rc;
    struct cell *cells = arena_alloc(arena, (mapping->dump ? 1 : mapping->field_count - 1) * sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    *row =
        (struct row){.key = field_bytes(fields, mapping->key_field), .cells = cells, .count = mapping->dump};
    rc = check_key(row->key, err);
    if (rc < 0)
        return rc;
    return mapping->dump ? map_version(mapping, fields, arena, cells, err)
                         : map_values(mapping, fields, arena, cells, &row->count, err);
}

/* ---- JSON objects ---- */

static struct slice unescaped(struct slice text, struct arena *arena)
{
    return text.data && memchr(text.data, '\\', text.len) ? unescape_copy(arena, text) : text;
}

int mapping_map_members(const struct mapping *mapping, const struct fields *fields, struct arena *arena,
                        struct row *row, struct error *err)
{
    struct cell *cells = arena_alloc(arena, fields->count / 2 * sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    row->cells = cells;
    row->count = 0;
    for (size_t i = 0; i < fields->count; i += 2) {
        const struct slice name = field_bytes(fields, i);
        if (slice_equal(name, mapping->key_name) || !field_has_value(fields, i + 1))
            continue;
        struct target target;
        int rc = find_target(mapping, unescaped(name, arena), &target, err);
        if (rc == 0)
            rc = make_cell(&target, field_bytes(fields, i + 1), arena, &cells[row->count++], err);
        if (rc < 0)
            return rc;
    }
    return arena_check(arena, err);
}

/* The index of the member's name, or the number of fields. */
static size_t find_member(const struct fields *fields, struct slice name)
{
    size_t index = 0;
    while (index < fields->count && !slice_equal(field_bytes(fields, index), name))
        index += 2;
    return index;
}

static struct slice choose_key_name(const struct mapping *mapping, const struct fields *first)
{
    if (mapping->terms->key.len > 0)
        return mapping->terms->key;
    if (first->count == 0 || find_member(first, slice_of(KEY_NAME)) < first->count)
        return slice_of(KEY_NAME);
    return arena_copy(mapping->arena, field_bytes(first, 0));
}

static int map_object(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                      struct row *row, struct error *err)
{
    if (mapping->rows++ == 0)
        mapping->key_name = choose_key_name(mapping, fields);
    const size_t index = find_member(fields, mapping->key_name);
    if (index == fields->count)
        return error_set(err, -EINVAL, "the object has no \"%s\" to be its key; key= chooses another member",
                         SHOWN(mapping->key_name));
    if (fields->items[index + 1].nested)
        return error_set(err, -EINVAL,
                         "the key \"%s\" is an array or an object; choose another with key=, or take the "
                         "rows out of it, as jq -c '.NAME[]' does",
                         SHOWN(mapping->key_name));
    const struct slice key = field_bytes(fields, index + 1);
    if (backslashes_in(key) == BACKSLASH_BOTH)
        return error_set(err, -EINVAL,
                         "the key has both \\xHH and a plain backslash; write each backslash of it as \\x5C");
    *row = (struct row){.key = unescaped(key, arena)};
    const int rc = mapping_map_members(mapping, fields, arena, row, err);
    return rc < 0 ? rc : check_key(row->key, err);
}

int mapping_map_record(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                       struct row *row, struct error *err)
{
    const bool is_object = mapping->terms->format == IMPORT_JSONL;
    const bool is_row = is_object || mapping->field_count > 0;
    int rc;
    if (is_object)
        rc = map_object(mapping, fields, arena, row, err);
    else
        rc = is_row ? map_line(mapping, fields, arena, row, err) : take_header(mapping, fields, err);
    return rc < 0 ? error_prefix(err, "line %" PRIu64, fields->line) : is_row;
}

void mapping_free(struct mapping *mapping)
{
    buffer_free(&mapping->run.key);
    buffer_free(&mapping->run.column);
}
