/* Maps JSON objects to rows. The fields of a record are the name and the value of each member in turn. */
#include "engine/formats/dump.h"
#include "engine/formats/own_escapes.h"
#include "engine/import/mapping_parts.h"

static const struct slice output_key_name = SLICE_LITERAL(KEY_NAME);

/* Returns the index of the member's value, or NO_FIELD. */
static size_t find_member(const struct fields *fields, struct slice name)
{
    for (size_t i = 0; i < fields->count; i += 2)
        if (slice_equal(field_bytes(fields, i), name))
            return i + 1;
    return NO_FIELD;
}

static bool begins_as_our_objects(const struct fields *fields)
{
    return fields->count > 0 && slice_is(field_bytes(fields, 0), KEY_NAME);
}

/* ---- Cells ---- */

static bool is_stored(const struct mapping *mapping, struct slice name)
{
    for (size_t i = 0; i < mapping->key_count; i++)
        if (slice_equal(mapping->key_names[i], name))
            return mapping->key_count > 1;
    return mapping->time_name.len == 0 || !slice_equal(name, mapping->time_name);
}

static int map_members(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                       struct cell **cells, size_t *count, struct error *err)
{
    *cells = arena_alloc(arena, fields->count / 2 * sizeof **cells);
    *count = 0;
    if (!*cells)
        return error_no_memory(err);
    for (size_t i = 0; i < fields->count; i += 2) {
        const struct slice name = field_bytes(fields, i);
        const bool has_value = field_has_value(fields, i + 1);
        if (!is_stored(mapping, name) || (!has_value && !mapping->terms->sync))
            continue;
        struct slice value = field_bytes(fields, i + 1);
        /* Our outputs escape the member "row". Undo that when autokey or key= makes it a cell. */
        if (mapping->escaped && slice_equal(name, output_key_name))
            value = unescape_own_copy(arena, value, NULL);
        struct field_target target;
        int rc = mapping_find_target(mapping, mapping->escaped ? unescape_own_copy(arena, name, NULL) : name,
                                     &target, err);
        if (rc == 0 && has_value)
            rc = field_target_make_cell(&target, value, arena, &(*cells)[(*count)++], err);
        if (rc < 0)
            return rc;
    }
    return arena_check(arena, err);
}

int mapping_map_members(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                        struct row *row, struct error *err)
{
    mapping->key_names = &output_key_name;
    mapping->key_count = 1;
    mapping->escaped = begins_as_our_objects(fields);
    struct cell *cells;
    const int rc = map_members(mapping, fields, arena, &cells, &row->count, err);
    row->cells = cells;
    return rc;
}

/* ---- Objects that only wrap an array of rows ---- */

static bool is_nested(const struct fields *fields, size_t index, const char *opening)
{
    return fields->items[index].nested && slice_starts_with(field_bytes(fields, index), slice_of(opening));
}

/* Notes the longest member that is an array of objects. */
static void note_wrapped_member(struct mapping *mapping, const struct fields *fields)
{
    size_t longest = NO_FIELD;
    for (size_t i = 1; i < fields->count; i += 2)
        if (is_nested(fields, i, "[{") &&
            (longest == NO_FIELD || fields->items[i].len > fields->items[longest].len))
            longest = i;
    if (longest != NO_FIELD && mapping->terms->key_count == 0)
        mapping->wrapped_member = arena_copy(mapping->arena, field_bytes(fields, longest - 1));
}

/* Refuses a wrapper object and suggests a jq command, with NAME for a name that would break its quotes. */
static int refuse_wrapped(const struct mapping *mapping, struct error *err)
{
    const struct shown name = shown_bytes(mapping->wrapped_member);
    return error_set(
        err, -EINVAL,
        "the object wraps an array of objects, \"%s\"; to load those, import what jq '.[\"%s\"]' "
        "prints; to load the object as one row, name its key with key=",
        name.text, strpbrk(name.text, "'\"\\") ? "NAME" : name.text);
}

int mapping_check_unwrapped(const struct mapping *mapping, struct error *err)
{
    return mapping->terms->json_document && mapping->records == 1 && mapping->wrapped_member.len > 0
               ? refuse_wrapped(mapping, err)
               : 0;
}

static int refuse_nested_key(const struct mapping *mapping, const struct fields *fields, struct slice name,
                             struct error *err)
{
    if (mapping->records == 0 && slice_equal(name, mapping->wrapped_member))
        return refuse_wrapped(mapping, err);
    error_describe(err, -EINVAL, REASON_NONE,
                   "the key \"%s\" is an array or an object; choose another with key=", SHOWN(name));
    size_t objects = 0;
    for (size_t i = 1; i < fields->count; i += 2)
        objects += is_nested(fields, i, "{");
    if (objects < 2 || objects < fields->count / 2)
        return -EINVAL;
    return error_append(
        err, "; if each member is a row, import what jq 'to_entries[] | .value + {row: .key}' prints");
}

/* ---- Rows ---- */

static int take_first_object(struct mapping *mapping, const struct fields *fields, struct error *err)
{
    const struct import_terms *terms = mapping->terms;
    mapping->escaped = terms->escaped || begins_as_our_objects(fields);
    note_wrapped_member(mapping, fields);
    if (terms->key_count > 0 || terms->autokey)
        return arena_check(mapping->arena, err);
    mapping->default_key = fields->count == 0 || find_member(fields, output_key_name) != NO_FIELD
                               ? output_key_name
                               : arena_copy(mapping->arena, field_bytes(fields, 0));
    mapping->key_names = &mapping->default_key;
    mapping->key_count = 1;
    return arena_check(mapping->arena, err);
}

static int find_key_value(const struct mapping *mapping, const struct fields *fields, struct slice name,
                          struct arena *arena, struct slice *value, struct error *err)
{
    const size_t index = find_member(fields, name);
    if (index == NO_FIELD)
        return error_set(err, -EINVAL, "the object has no \"%s\" to be its key; key= chooses another member",
                         SHOWN(name));
    if (fields->items[index].nested)
        return refuse_nested_key(mapping, fields, name, err);
    *value = field_bytes(fields, index);
    /* Our JSON outputs write \xHH escapes in the member "row", but not in cell values. So unescape the key
     * only if it comes from "row", or if the user gave the term `escaped`, which covers any key member. */
    unsigned backslashes = 0;
    if (mapping->escaped && (mapping->terms->escaped || slice_equal(name, output_key_name)))
        *value = unescape_own_copy(arena, *value, &backslashes);
    if (backslashes == BACKSLASH_BOTH)
        return error_set(err, -EINVAL,
                         "the key has both \\xHH and a plain backslash; write each backslash of it as \\x5C");
    return 0;
}

static int map_key(const struct mapping *mapping, const struct fields *fields, struct arena *arena,
                   struct slice *key, struct error *err)
{
    struct slice *values = arena_alloc(arena, mapping->key_count * sizeof *values);
    int rc = values ? 0 : error_no_memory(err);
    for (size_t i = 0; rc == 0 && i < mapping->key_count; i++)
        rc = find_key_value(mapping, fields, mapping->key_names[i], arena, &values[i], err);
    return rc < 0 ? rc : mapping_make_key(mapping, values, arena, key, err);
}

static int map_time(const struct mapping *mapping, const struct fields *fields, struct cell *cells,
                    size_t count, struct error *err)
{
    const size_t index = find_member(fields, mapping->time_name);
    if (index == NO_FIELD)
        return error_set(err, -EINVAL, "the object has no \"%s\" to be its timestamp",
                         SHOWN(mapping->time_name));
    return mapping_stamp_cells(mapping, field_bytes(fields, index), cells, count, err);
}

int mapping_map_object(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                       struct row *row, struct error *err)
{
    struct cell *cells = NULL;
    *row = (struct row){0};
    int rc = mapping->records == 0 ? take_first_object(mapping, fields, err) : 0;
    if (rc == 0)
        rc = map_key(mapping, fields, arena, &row->key, err);
    if (rc == 0)
        rc = map_members(mapping, fields, arena, &cells, &row->count, err);
    if (rc == 0 && mapping->time_name.len > 0)
        rc = map_time(mapping, fields, cells, row->count, err);
    row->cells = cells;
    /* If a value is too long in a first object that wraps an array, blame the array and suggest jq. */
    if (rc == -EFBIG && mapping->records == 0 && mapping->wrapped_member.len > 0)
        return refuse_wrapped(mapping, err);
    return rc < 0 ? rc : 1;
}
