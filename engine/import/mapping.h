/* A mapping turns each record of a file into a row key and cells. */
#pragma once

#include "engine/formats/record.h"
#include "engine/import/autokey.h"
#include "engine/import/import_terms.h"
#include "engine/model/column_set.h"
#include "engine/model/schema.h"

#define NO_FIELD SIZE_MAX

/* This holds what was learnt from the header of a CSV or TSV file. */
struct file_header {
    const struct slice *names;
    size_t field_count; /* This is 0 until the header is read. */
    size_t named_count; /* This count leaves out the nameless fields at the end. */
    uint64_t line;      /* This is 0 if header= gave the names. */
    bool foreign;       /* The header does not come from a cellfs output. */
    size_t *key_fields; /* For each of the mapping's key names, the index of its field. */
    size_t time_field;  /* This is NO_FIELD unless the lines carry timestamps. */
    /* The fields that are stored as cells: named fields in column order, and then nameless ones. */
    struct field_target *targets;
    size_t target_count;
};

/* The caller sets the first four fields, whose objects must outlive the mapping, and leaves the rest zero. */
struct mapping {
    const char *table;
    const struct table_schema *schema;
    const struct import_terms *terms;
    struct arena *arena;

    struct autokey autokey; /* The caller sets this if the terms have autokey. */
    int64_t expires;        /* The caller sets this under ttl=. Only lines with timestamps use it. */

    uint64_t records; /* This many records were mapped to rows so far. */

    /* The header or the first JSON object decides the next six fields. */
    const struct slice *key_names; /* Empty under autokey. */
    size_t key_count;
    struct slice default_key; /* `key_names` points here if the terms name no key. */
    struct slice time_name;   /* This is empty unless the lines carry timestamps. */
    bool dump;
    bool escaped; /* The keys and names of JSON objects have the escapes of cellfs's outputs. */

    struct file_header header;
    /* The name of the first object's longest member that is an array of objects, if it has any. */
    struct slice wrapped_member;
    /* For a sync, the columns that the file has named so far. The caller frees the set. */
    struct column_set named;
};

/* Checks the terms against the table, and parses the names in header= if that term is given. */
MUST_CHECK int mapping_start(struct mapping *mapping, struct error *err);

/* Returns true if the cells of the rows carry their own timestamps. */
static inline bool mapping_is_timestamped(const struct mapping *mapping)
{
    return mapping->dump || mapping->time_name.len > 0;
}

/* Maps a file's next record. Returns 1 with a row, or 0 if the record was the header. The row borrows from
 * the text of the fields and from `arena`, and may have no cells. An error message begins with the line
 * number. */
MUST_CHECK int mapping_map_record(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                  struct row *row, struct error *err);

/* Maps the members of a JSON object to cells, for a row whose key is known. It leaves `row->key` alone, and
 * skips the member "row". */
MUST_CHECK int mapping_map_members(struct mapping *mapping, const struct fields *fields, struct arena *arena,
                                   struct row *row, struct error *err);

/* Call this at the end of a JSON file that was not an array. It refuses a single object that only wraps the
 * rows. */
MUST_CHECK int mapping_check_unwrapped(const struct mapping *mapping, struct error *err);
