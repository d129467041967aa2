/* Parses the terms of an import, such as `key=id` and `sync`. */
#pragma once

#include "engine/model/row.h"

/* HBase's ImportTsv gives these names to the fields of the key and of the timestamp. */
#define IMPORTTSV_KEY "HBASE_ROW_KEY"
#define IMPORTTSV_TIME "HBASE_TS_KEY"

enum import_format {
    IMPORT_UNKNOWN,
    IMPORT_CSV,
    IMPORT_TSV,
    IMPORT_JSONL,
};

/* The decimal numbers of this column are stored as Java stores an int or a long. */
struct integer_column {
    struct column column;
    size_t bytes;
    const struct integer_column *next;
};

/* A field is zero if its term was not given. */
struct import_terms {
    enum import_format format;
    bool gzip;
    bool json_document; /* The format was named "json", so a lone object may be a wrapper around the rows. */
    struct slice *keys;
    size_t key_count;
    bool autokey;
    struct slice timestamp;
    bool last_repeat_wins;
    bool sync;
    bool escaped;
    struct slice family;
    struct slice *header;
    size_t header_count;
    uint8_t separator;
    const char *encoding;
    uint64_t skip_lines;
    int64_t ttl_ms;
    bool verbatim;
    const struct integer_column *integers;
};

/* Returns the format for the ending of a file's name, or for a format's own name, in any letter case. */
enum import_format import_format_of(struct slice name);

/* Returns true if the terms say which field is the key. A first line that looks like data or a comment is
 * then accepted as the header. */
bool import_terms_name_key(const struct import_terms *terms);

/* Unless a term names the format, the ending of `file_name` does. `out` borrows from the arena. */
MUST_CHECK int import_terms_parse(const char *list, struct slice file_name, struct arena *arena,
                                  struct import_terms *out, struct error *err);
