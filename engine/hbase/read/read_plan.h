/* A selection, divided between the server and us. */
#pragma once

#include "engine/filter/filter.h"
#include "engine/hbase/locate/schema_cache.h"

struct reading {
    struct selection selection;
    Pb__Get get;    /* what the server is asked for, but for the row */
    bool remote;    /* false if only scratch files are selected */
    bool keys_only; /* values arrive as their lengths, and TTLs not at all */
    bool sifts;     /* the server sends more than is selected */
    bool may_widen; /* `families` may be asked for in place of `get`, if a tally sifts the cells */
    Pb__Get families;
    int64_t cache_ms;
    struct table_rules rules; /* only if there is a cache */
};

/* Where the cells of one row have got to. Zero at its start. It borrows from the last cell. */
struct sieve {
    struct cell last;
    uint32_t versions; /* taken of that cell's column */
    bool taken_any;
};

/* How much of whole families was wanted. Zero at first. */
struct tally {
    uint64_t wanted_bytes;
    uint64_t other_bytes;
    size_t guess; /* the place of the next cell's qualifier among those that are named */
};

/* The scan's range is not used. The reading lives in the arena, and borrows from the scan's selection. */
MUST_CHECK int reading_plan(struct job *job, const char *table, const struct scan *scan, struct arena *arena,
                            struct reading *out);

/* Applies table_rules_check_named_columns to a selection. */
MUST_CHECK int reading_check_named_columns(const struct job *job, const char *table,
                                           const struct selection *selection, struct arena *arena);

/* Whether the sizes of values matter, and come from the server in place of the values. */
static inline bool reading_gets_sizes(const struct reading *reading)
{
    return reading->keys_only && reading->selection.detail == DETAIL_SIZES;
}

/* Whether a cell from the server is selected. It also mends the value of a key. */
bool reading_takes(const struct reading *reading, struct sieve *sieve, struct cell *cell);

/* Counts a cell of `reading->families`, and tells whether `reading->get` would have brought it. */
bool tally_takes(struct tally *tally, const struct reading *reading, const struct key_value *pair);

static inline bool tally_is_wasteful(const struct tally *tally)
{
    return tally->other_bytes > tally->wanted_bytes / 2;
}

/* As `valid_ms` in struct rows. */
int64_t reading_valid_ms(const struct reading *reading, const struct row *rows, size_t count, int64_t now);

/* Words the server's refusal of an unknown family as a data directory does; passes on any other `rc`. */
int reading_failure(struct job *job, const char *table, const struct selection *selection, int rc);

/* A Get of those columns and families, or with none of the whole row. The caller gives it a row. */
Pb__Get get_of_columns(const struct column *columns, size_t count, uint32_t versions, struct arena *arena);

/* Makes it show delete markers, and the versions that they hide. It must name no single columns. */
void get_make_raw(Pb__Get *get, struct arena *arena);
