/* What a write must know of a row before it can be put in HBase's terms. */
#pragma once

#include "engine/hbase/locate/schema_cache.h"

#define PROBE_COLUMNS_MAX 64 /* of more, whole families are read */
#define NO_TIMESTAMP (-1)

struct version {
    struct cell cell;
    struct slice lineage;
    struct slice grants;
    bool labelled;
    bool whole; /* otherwise only its timestamp is known */
    bool fresh; /* it is to be written */
};

/* One column. */
struct history {
    struct column column;
    const struct family_schema *family;
    const struct version *stored; /* what a read returns, newest first */
    size_t stored_count;
    struct marks own;
    struct marks of_family; /* those of the empty qualifier, where the family's markers lie */
    int64_t floor;          /* markers hide all up to this; or NO_TIMESTAMP */
    int64_t horizon;        /* marks up to this may be missing; or NO_TIMESTAMP */
    bool horizon_is_final;  /* no other probe would show the missing marks */

    /* The plan's, which begin as a copy of `stored`. */
    struct version *versions;
    size_t count;
    size_t capacity;
    int64_t swept; /* the newest version that went with all those before it */
    bool removed;  /* a version was deleted or moved, and not just pushed out */
    bool amended;  /* the newest version gave way to one with a later timestamp */
    bool tested;   /* the outcome depends on the newest value */
    bool must_be_absent;
};

enum probe_values {
    PROBE_NO_VALUES,
    PROBE_NEWEST_VALUES, /* of the columns that are named */
    PROBE_ALL_VALUES,
};

/* Which marks a server shows. To enforce labels or a narrow grant it adds a filter to each read, and that
 * filter passes no more cells of a column than the family keeps versions, even in a raw read. */
enum sight {
    SIGHT_ALL,
    SIGHT_NEWEST, /* of each column, at most VERSIONS marks */
    SIGHT_COLUMN, /* the same, and none of the family's own markers: the grant is on single columns */
};

struct probe_request {
    struct slice row;
    const struct column *columns; /* and families, or the row */
    size_t column_count;
    enum probe_values values;
    bool with_ttls;   /* if that is cheap: it spares a write the markers on what it pushes out */
    bool newest_only; /* older versions matter only if they can be pushed out */
    bool all_marks;   /* otherwise only each column's newest few */
    enum sight sight;
};

struct probe {
    struct history *histories; /* in order: of each column that is named, or that has a version */
    size_t count;
    const struct column *scope; /* what was read: at most PROBE_COLUMNS_MAX, and none is the whole row */
    size_t scope_count;
};

/* One call for each region. The probes, one for each request, live in the arena. */
MUST_CHECK int probe_rows(struct job *job, const struct table_rules *rules,
                          const struct probe_request *requests, size_t count, struct arena *arena,
                          struct probe *out);

/* The column must have been named. */
struct history *probe_history(const struct probe *probe, const struct column *column);

/* The cells of one column, among those of its row. */
struct marks cells_of(struct marks row, const struct column *column);

/* Makes a Get show the marks of its families; with `columns`, only theirs and the families' own. */
void get_marks(Pb__Get *get, const struct column *columns, size_t count, struct arena *arena);

/* Sets the history's marks, floor and horizon from those of its row, of which `depth` a column were asked. */
void history_take_marks(struct history *history, struct marks row, uint32_t depth);

/* The highest timestamp that a known marker hides, or NO_TIMESTAMP. */
int64_t history_last_deleted(const struct history *history);

/* Whether a known marker hides a version at that timestamp. */
bool history_masks(const struct history *history, int64_t timestamp);

/* Describes the refusal of a version that history_masks: EBUSY. */
int history_refuse(const struct history *history, struct slice row, int64_t timestamp, struct error *err);

/* The same for a version that a marker beyond the horizon may hide. */
int history_refuse_unseen(const struct history *history, struct slice row, int64_t timestamp,
                          struct error *err);

/* The same for a version that would expire before the one that it replaces, which HBase would then show. */
int history_refuse_ttl(const struct history *history, struct slice row, int64_t timestamp, struct error *err);

/* Describes the refusal to change a column that has a labelled version: EPERM. A put without the label would
 * show the value to everyone, and a marker without it would hide nothing. A cell tells its label only as
 * numbers, while a write must name it, and only superusers may learn the names. */
int column_refuse_label(struct slice row, const struct column *column, struct error *err);

/* NULL if there is none. */
const struct version *version_at(const struct version *versions, size_t count, int64_t timestamp);
