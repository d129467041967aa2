/* Says which row and which cells each record of a file stands for. */
#pragma once

#include "engine/model/schema.h"
#include "engine/query/import_terms.h"
#include "engine/query/record.h"

/* The run of versions of one column that a dump has come to. */
struct version_run {
    struct buffer key;
    struct buffer column;
    int64_t oldest;
    uint64_t count;
};

/* Set the first four, which must outlive it, and leave the rest zero. */
struct mapping {
    const char *table;
    const struct table_schema *schema;
    const struct import_terms *terms;
    struct arena *arena;

    uint64_t rows; /* mapped so far */

    size_t field_count;   /* of the header; 0 until there is one */
    size_t named_count;   /* the same, less the nameless ones at its end */
    uint64_t header_line; /* 0 if a term gave it */
    bool foreign;         /* no output of ours has such a header */
    size_t key_field;
    struct target *targets; /* the other fields: those with a name in column order, then the rest */
    bool dump;
    struct version_run run;

    struct slice key_name; /* once the header or the first object has settled it; empty for a dump */
};

/* Checks the terms against the table, and takes the header if they give one. */
MUST_CHECK int mapping_start(struct mapping *mapping, struct error *err);

/* Both of these give a row that borrows from the text of the fields and from `arena`, and may have no cells.
 */

/* For a file's next record. Returns 1 with a row, or 0 if that was the header. A message begins with the
 * line. */
MUST_CHECK int mapping_map_record(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                  struct row *row, struct error *err);

/* For a JSON object whose row is known. It leaves the key alone, and passes over the member `key_name`. */
MUST_CHECK int mapping_map_members(const struct mapping *mapping, const struct fields *fields,
                                   struct arena *arena, struct row *row, struct error *err);

void mapping_free(struct mapping *mapping);
