/* Reads the header of a CSV or TSV file: which fields make the key and the time, and where the others go. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/text/decimal.h"
#include "engine/base/text/number.h"
#include "engine/base/text/suggest.h"
#include "engine/formats/dump.h"
#include "engine/import/mapping_parts.h"

#define FIRST_YEAR 1800
#define LAST_YEAR 2199

static size_t find_field(const struct file_header *header, struct slice name)
{
    for (size_t i = 0; i < header->field_count; i++)
        if (slice_equal(mapping_trim(header->names[i]), name))
            return i;
    return NO_FIELD;
}

/* ---- First lines that may not be a header ---- */

bool mapping_looks_like_data(struct slice field)
{
    int64_t year;
    field = mapping_trim(field);
    if (field.len == 4 && parse_int64(field, &year) && year >= FIRST_YEAR && year <= LAST_YEAR)
        return false;
    return decimal_parse(field, &(struct decimal){0});
}

static int check_is_no_data(const struct mapping *mapping, struct error *err)
{
    const struct file_header *header = &mapping->header;
    size_t field = 0;
    while (field < header->field_count && !mapping_looks_like_data(header->names[field]))
        field++;
    if (field == header->field_count || header->line == 0 || import_terms_name_key(mapping->terms))
        return 0;
    error_describe(
        err, -EINVAL, REASON_NONE,
        "field %zu is the number %s, so this line looks like data; if the file has no header, give "
        "the names with header=; ",
        field + 1, SHOWN(mapping_trim(header->names[field])));
    if (mapping->terms->autokey || mapping_trim(header->names[0]).len == 0)
        return error_append(err, "if this is its header, add skip=%" PRIu64 " to that", header->line);
    return error_append(err, "if this is its header, name the key's field with key=");
}

/* Returns 1 for the header of a dump, in any letter case, and 0 for that of ordinary rows. */
static int is_dump_header(const struct mapping *mapping, struct error *err)
{
    const struct file_header *header = &mapping->header;
    size_t named = 0;
    size_t in_place = 0;
    /* One bit for each dump field that the header has. `expires` is preset, as it may have been cut off. */
    unsigned present = 1U << DUMP_EXPIRES;
    for (size_t i = 0; i < header->field_count; i++) {
        named += mapping_trim(header->names[i]).len > 0;
        for (size_t field = 0; field < DUMP_FIELD_COUNT; field++) {
            const bool same = keyword_is(mapping_trim(header->names[i]), dump_header[field]);
            present |= (unsigned)same << field;
            in_place += same && field == i;
        }
    }
    if (named == DUMP_FIELD_COUNT && in_place == DUMP_FIELD_COUNT)
        return 1;
    /* Refuse a near match. Read as ordinary rows, a dump would put each row's cells in the same columns. */
    if (present == (1U << DUMP_FIELD_COUNT) - 1 && mapping->terms->key_count == 0 && !mapping->terms->autokey)
        return error_set(err, -EINVAL,
                         "the header is nearly that of a dump, which is row, column, timestamp, value, "
                         "expires; make it so, or name the key with key= to load ordinary rows");
    return 0;
}

static int take_dump_header(struct mapping *mapping, struct error *err)
{
    const struct import_terms *terms = mapping->terms;
    mapping->dump = true;
    mapping->key_names = mapping->header.names;
    mapping->key_count = 1;
    mapping->header.field_count = DUMP_FIELD_COUNT;
    mapping->header.named_count = DUMP_EXPIRES; /* `expires` is optional: editors strip trailing tabs. */
    if (terms->ttl_ms != 0 || terms->key_count > 0 || terms->autokey || terms->timestamp.len > 0)
        return error_set(err, -EINVAL,
                         "key=, autokey, timestamp= and ttl= do not apply to a dump, which has its own");
    return terms->sync
               ? error_set(err, -EINVAL, "sync takes a file of rows, such as rows.csv, and not a dump")
               : 0;
}

/* ---- The key and the time ---- */

static int refuse_missing(const struct mapping *mapping, const char *term, struct slice wanted,
                          struct error *err)
{
    const struct file_header *header = &mapping->header;
    struct suggestion suggestion = {.word = wanted};
    for (size_t i = 0; i < header->field_count; i++) {
        const struct slice name = mapping_trim(header->names[i]);
        const char *text = arena_text(mapping->arena, name);
        suggestion_consider(&suggestion, text ? text : "");
        /* Suggest a name with a comma if `wanted` is its first part: the term's value was split at commas. */
        if (text && slice_starts_with(name, wanted) && name.len > wanted.len &&
            name.data[wanted.len] == ',') {
            suggestion.best = text;
            break;
        }
    }
    if (!suggestion.best)
        return error_set(err, -EINVAL,
                         "the header has no \"%s\" for %s=, and starts with \"%s\"; skip= leaves a title out",
                         SHOWN(wanted), term, SHOWN(header->names[0]));
    struct buffer item = {0};
    mapping_add_list_item(&item, slice_of(suggestion.best));
    const bool is_whole_term = mapping->key_count == 1 || strchr(suggestion.best, ',');
    error_describe(err, -EINVAL, REASON_NONE, "the header has no \"%s\"; did you mean %s%s%s?", SHOWN(wanted),
                   is_whole_term ? term : "", is_whole_term ? "=" : "", buffer_text(&item));
    buffer_free(&item);
    return -EINVAL;
}

static void choose_default_key(struct mapping *mapping)
{
    const struct file_header *header = &mapping->header;
    size_t field = find_field(header, slice_of(IMPORTTSV_KEY));
    if (field == NO_FIELD)
        field = find_field(header, slice_of(KEY_NAME));
    mapping->default_key = mapping_trim(header->names[field == NO_FIELD ? 0 : field]);
    mapping->key_names = &mapping->default_key;
    mapping->key_count = 1;
}

static int find_key_fields(struct mapping *mapping, struct error *err)
{
    struct file_header *header = &mapping->header;
    if (mapping->key_count == 0 && !mapping->terms->autokey)
        choose_default_key(mapping);
    header->key_fields = ARENA_NEW(mapping->arena, size_t, mapping->key_count + 1);
    if (!header->key_fields)
        return error_no_memory(err);
    for (size_t i = 0; i < mapping->key_count; i++) {
        header->key_fields[i] = find_field(header, mapping_trim(mapping->key_names[i]));
        if (header->key_fields[i] == NO_FIELD)
            return refuse_missing(mapping, "key", mapping->key_names[i], err);
    }
    return 0;
}

static int find_time_field(struct mapping *mapping, struct error *err)
{
    struct file_header *header = &mapping->header;
    if (mapping->time_name.len == 0 && find_field(header, slice_of(IMPORTTSV_TIME)) != NO_FIELD)
        mapping->time_name = slice_of(IMPORTTSV_TIME);
    if (mapping->time_name.len == 0)
        return 0;
    if (mapping->terms->sync)
        return error_set(err, -EINVAL,
                         "sync gives changed cells the present time, so it takes no " IMPORTTSV_TIME);
    header->time_field = find_field(header, mapping->time_name);
    return header->time_field == NO_FIELD ? refuse_missing(mapping, "timestamp", mapping->time_name, err) : 0;
}

/* ---- The other fields ---- */

/* Trims spaces from a field's name. An exact family:qualifier, as outputs write it, keeps trailing spaces. */
static struct slice column_name(const struct mapping *mapping, struct slice name)
{
    const struct column column = column_parse(name);
    return column.scope == SCOPE_COLUMN && mapping_has_family(mapping, column.family) && name.data[0] != ' '
               ? name
               : mapping_trim(name);
}

/* Returns true if the field becomes a cell. The parts of a joined key do, since the key cannot be split. */
static bool is_stored(const struct mapping *mapping, size_t field)
{
    for (size_t i = 0; i < mapping->key_count; i++)
        if (mapping->header.key_fields[i] == field)
            return mapping->key_count > 1;
    return field != mapping->header.time_field;
}

/* Refuses the special fields of ImportTsv that we do not implement. Storing them as ordinary cells would
 * silently lose their meaning. */
static int check_is_supported(struct slice name, struct error *err)
{
    if (slice_is(name, "HBASE_CELL_TTL") || slice_is(name, "HBASE_CELL_VISIBILITY") ||
        slice_is(name, "HBASE_ATTRIBUTES_KEY"))
        return error_set(err, -EINVAL, "of ImportTsv's special fields, %s is not supported", SHOWN(name));
    return 0;
}

static int target_order(const void *first, const void *second)
{
    const struct column *a = &((const struct field_target *)first)->column;
    const struct column *b = &((const struct field_target *)second)->column;
    if (a->family.len == 0 || b->family.len == 0)
        return (a->family.len == 0) - (b->family.len == 0);
    return column_order(a, b);
}

static int refuse_twice(const struct file_header *header, const struct field_target *target,
                        struct error *err)
{
    error_describe(err, -EINVAL, REASON_NONE, "the header names %s:%s twice", SHOWN(target->column.family),
                   SHOWN(target->column.qualifier));
    if (header->line == 0)
        return -EINVAL;
    return error_append(err,
                        "; give other names with header=, and add skip=%" PRIu64 " unless this line is data",
                        header->line);
}

static int check_targets(const struct mapping *mapping, struct error *err)
{
    const struct field_target *targets = mapping->header.targets;
    const size_t count = mapping->header.target_count;
    for (size_t i = 1; i < count && targets[i].column.family.len > 0; i++)
        if (target_order(&targets[i - 1], &targets[i]) == 0)
            return refuse_twice(&mapping->header, &targets[i], err);
    for (const struct integer_column *integer = mapping->terms->integers; integer; integer = integer->next) {
        size_t i = 0;
        while (i < count && column_order(&targets[i].column, &integer->column) != 0)
            i++;
        if (i == count)
            return error_set(err, -EINVAL,
                             "the header has no %s:%s for int%zu=", SHOWN(integer->column.family),
                             SHOWN(integer->column.qualifier), integer->bytes * 8);
    }
    return 0;
}

static int find_targets(struct mapping *mapping, struct error *err)
{
    struct file_header *header = &mapping->header;
    header->targets = ARENA_NEW(mapping->arena, struct field_target, header->field_count);
    if (!header->targets)
        return error_no_memory(err);
    for (size_t i = 0; i < header->field_count; i++) {
        const struct slice name = column_name(mapping, header->names[i]);
        if (name.len > 0 || !is_stored(mapping, i))
            header->named_count = i + 1;
        if (!is_stored(mapping, i))
            continue;
        struct field_target *target = &header->targets[header->target_count++];
        if (name.len > 0 &&
            (check_is_supported(name, err) < 0 || mapping_find_target(mapping, name, target, err) < 0))
            return error_prefix(err, "field %zu of the header (skip= leaves a title out)", i + 1);
        target->field = i;
    }
    qsort(header->targets, header->target_count, sizeof *header->targets, target_order);
    return check_targets(mapping, err);
}

int mapping_take_header(struct mapping *mapping, const struct slice *names, size_t count, uint64_t line,
                        struct error *err)
{
    mapping->header = (struct file_header){
        .names = names,
        .field_count = count,
        .line = line,
        .foreign = !slice_is(names[0], KEY_NAME) && !mapping->terms->escaped,
        .time_field = NO_FIELD,
    };
    int rc = is_dump_header(mapping, err);
    if (rc != 0)
        return rc < 0 ? rc : take_dump_header(mapping, err);
    if (find_field(&mapping->header, slice_of(IMPORTTSV_KEY)) == NO_FIELD)
        rc = check_is_no_data(mapping, err);
    if (rc == 0)
        rc = find_key_fields(mapping, err);
    if (rc == 0)
        rc = find_time_field(mapping, err);
    return rc < 0 ? rc : find_targets(mapping, err);
}
