/* The files of the mapping share these declarations. mapping.c has what all formats need, mapping_header.c
 * and mapping_lines.c map CSV and TSV, and mapping_json.c maps JSON objects. */
#pragma once

#include "engine/base/escape.h"
#include "engine/import/mapping.h"
#include "engine/model/mutation.h"

/* This says in which column a field's value is stored. */
struct field_target {
    size_t field;
    struct column column; /* Its family is empty for a field that has no name in the header. */
    size_t integer_bytes; /* This is 4 or 8 under int32= or int64=, and 0 for text. */
};

/* ---- mapping.c ---- */

struct slice mapping_trim(struct slice text);

/* Returns true if the table has the family. If the schema is hidden, any name passes, and the store checks
 * it. */
bool mapping_has_family(const struct mapping *mapping, struct slice name);

/* Finds the column that a field's name stands for. For a sync, also adds the column to `mapping->named`. */
MUST_CHECK int mapping_find_target(struct mapping *mapping, struct slice name, struct field_target *target,
                                   struct error *err);

MUST_CHECK int mapping_encode_integer(struct cell *cell, size_t bytes, struct arena *arena,
                                      struct error *err);

static inline MUST_CHECK int field_target_make_cell(const struct field_target *target, struct slice value,
                                                    struct arena *arena, struct cell *cell, struct error *err)
{
    *cell = (struct cell){target->column.family, target->column.qualifier, value, .expires = NEVER};
    if (target->integer_bytes > 0 && value.len > 0)
        return mapping_encode_integer(cell, target->integer_bytes, arena, err);
    return value.len > VALUE_MAX ? cell_size_check(cell->qualifier, value.len, err) : 0;
}

/* Makes the key of the next row from the values of the key's fields. */
MUST_CHECK int mapping_make_key(const struct mapping *mapping, const struct slice *values,
                                struct arena *arena, struct slice *key, struct error *err);

MUST_CHECK int mapping_parse_time(struct slice name, struct slice text, int64_t *ms, struct error *err);

/* Parses `text`, the value of the line's time field, and sets the cells' timestamp and expiry. */
MUST_CHECK int mapping_stamp_cells(const struct mapping *mapping, struct slice text, struct cell *cells,
                                   size_t count, struct error *err);

/* Adds a field's name to `out`, escaped for a comma-separated list such as that of key= or header=. */
void mapping_add_list_item(struct buffer *out, struct slice name);

/* ---- mapping_header.c ---- */

/* Takes the names of the fields, which must outlive the mapping. `line` is 0 if header= gave them. */
MUST_CHECK int mapping_take_header(struct mapping *mapping, const struct slice *names, size_t count,
                                   uint64_t line, struct error *err);

/* Returns true if a field is unlikely to be a name, because it is a number other than a year. */
bool mapping_looks_like_data(struct slice field);

/* ---- mapping_lines.c and mapping_json.c. Both functions return the same as mapping_map_record. ---- */

MUST_CHECK int mapping_map_line(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                struct row *row, struct error *err);
MUST_CHECK int mapping_map_object(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                  struct row *row, struct error *err);
