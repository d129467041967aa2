/* A source walks one memstore or one run of a store file: from row to row, within a row from column to
 * column, and within a column from the newest version down. It hides nothing that other sources delete;
 * merge.h does that.
 *
 * What it shows stays in memory, wherever it moves, until `release`. One thread at a time. */
#pragma once

#include "engine/lsm/types/version.h"
#include "engine/model/selection.h"

struct source;

/* Each returns 0 or a negative errno; after a failure the source can only be closed. */
struct source_ops {
    /* To the first row at or after `key`. A reversed source goes to the last row before `key`, or with an
     * empty key to the last of all. Neither leaves the source's range. */
    int (*seek_row)(struct source *source, struct slice key, struct error *err);
    int (*next_row)(struct source *source, struct error *err);
    /* To the row's first column at or after `qualifier`, which is not behind the present one. A row starts
     * before its first column. */
    int (*seek_column)(struct source *source, struct slice qualifier, struct error *err);
    int (*next_column)(struct source *source, struct error *err);
    int (*next_version)(struct source *source, struct error *err);
    /* Lets go of all that it has shown, but for its present row, column and version. */
    void (*release)(struct source *source);
    void (*close)(struct source *source);
};

struct source {
    const struct source_ops *ops;
    struct file *file; /* where its large values lie */
    struct key_range range;
    bool reversed;

    bool has_row;
    bool has_column;
    bool has_version; /* a column may have a floor alone */
    struct slice row;
    int64_t row_floor;
    struct slice qualifier;
    int64_t floor;
    struct version version;

    /* For the merge. */
    size_t age; /* 0 is the newest */
    struct source *newer;
    bool in_column;
    int64_t hidden_up_to;
};

/* What is left of the source's range after a seek to `key`. */
static inline struct key_range source_range_from(const struct source *source, struct slice key)
{
    return key_range_intersect(source->range, source->reversed ? (struct key_range){.stop = key}
                                                               : (struct key_range){.start = key});
}
