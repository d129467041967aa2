/* Says which row and which cells each record of a file stands for. */
#pragma once

#include "engine/formats/record.h"
#include "engine/import/autokey.h"
#include "engine/import/import_terms.h"
#include "engine/model/column_set.h"
#include "engine/model/schema.h"

#define NO_FIELD SIZE_MAX

/* What the header of a CSV or TSV file has settled. */
struct file_header {
    const struct slice *names;
    size_t field_count;           /* 0 until there is a header */
    size_t named_count;           /* the same, less the nameless fields at its end */
    uint64_t line;                /* 0 if a term gave it */
    bool foreign;                 /* no output of ours has such a header */
    size_t *key_fields;           /* one for each of the mapping's key names */
    size_t time_field;            /* or NO_FIELD */
    struct field_target *targets; /* the fields to store: those with a name in column order, then the rest */
    size_t target_count;
};

/* Set the first four, which must outlive it, and leave the rest zero. */
struct mapping {
    const char *table;
    const struct table_schema *schema;
    const struct import_terms *terms;
    struct arena *arena;

    struct autokey autokey; /* the caller sets it, if the terms ask for it */
    int64_t expires;        /* the caller sets it under ttl=; it applies to lines that bring their own time */

    uint64_t records; /* mapped to rows so far */

    /* The header or the first object settles these. */
    const struct slice *key_names; /* none under autokey */
    size_t key_count;
    struct slice time_name; /* empty unless the lines bring their own time */
    bool dump;
    bool escaped; /* the keys and names of JSON objects have our escapes */

    struct file_header header;
    struct slice wrapped_member; /* the member of the first object that is an array of objects, if any */
    struct column_set named;     /* under sync, the columns that the file has named so far */
};

/* Checks the terms against the table, and takes the header if they give one. */
MUST_CHECK int mapping_start(struct mapping *mapping, struct error *err);

/* Whether the cells of its rows carry their own timestamps. */
static inline bool mapping_is_timestamped(const struct mapping *mapping)
{
    return mapping->dump || mapping->time_name.len > 0;
}

/* Maps a file's next record. Returns 1 with a row, or 0 if that was the header. The row borrows from the text
 * of the fields and from `arena`, and may have no cells. A message begins with the line. */
MUST_CHECK int mapping_map_record(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                  struct row *row, struct error *err);

/* Likewise maps a JSON object whose row is known. It leaves the key alone, and passes over the member "row".
 */
MUST_CHECK int mapping_map_members(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                   struct row *row, struct error *err);

/* Call it at the end of a JSON file that was no array. It refuses one object that only wraps the rows. */
MUST_CHECK int mapping_check_unwrapped(const struct mapping *mapping, struct error *err);
