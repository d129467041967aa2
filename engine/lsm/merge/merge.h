/* Merges the sources of one family into what a reader sees. This is the one place that applies floors,
 * VERSIONS, TTL and MIN_VERSIONS: reads, flushes and compactions all go through it, so they cannot disagree.
 * Only gather.c passes it by, for rows in which no rule can hide anything.
 *
 * It relies on writers for two things (settle.h): a version that was pushed out is under a floor before
 * anything newer can be deleted or expire, and under MIN_VERSIONS a column with TTLs of its own lies in a
 * single source. */
#pragma once

#include "engine/lsm/file/file_source.h"
#include "engine/lsm/file/run.h"
#include "engine/lsm/memstore/memstore_source.h"

#define MERGE_INLINE_SOURCES 3

union any_source {
    struct file_source file;
    struct memstore_source memstore;
};

/* It must not be moved once it has sources. */
struct merge {
    const struct family_schema *family;
    int64_t now;
    int64_t family_now; /* for the family's TTL; its opener may set it back */
    bool reversed;
    bool show_tombstones; /* also show, as husks, the versions that have expired by their own TTL */
    /* Set this if `now` may be earlier than the time of the last write. A version with a TTL of its own then
     * does not count towards VERSIONS, because a writer may have found it expired and kept an older one
     * instead. */
    bool time_lags;

    bool has_row;
    bool has_column; /* it may have no version left to show */
    struct slice row;
    struct slice qualifier;
    int64_t row_floor; /* the highest of all the sources */
    int64_t floor;
    size_t held_bytes; /* of blocks taken since the last release */

    /* After merge_next_version has returned 1. */
    struct version version;
    struct file *file; /* holds it, if it is large */
    int64_t ends_at;   /* it shows at least until then */

    /* The rest is private. */
    struct source *oldest;
    struct source **order; /* those that have a row, by row and then age */
    size_t count;
    size_t capacity;
    size_t at_row; /* so many of them are at the present row */

    bool version_shown;
    uint32_t live_versions;
    uint32_t
        lasting_versions; /* under MIN_VERSIONS: those so far without a TTL, and the ends of the others */
    struct buffer ends;

    struct arena overflow;
    struct source *inline_order[MERGE_INLINE_SOURCES];
    union any_source inline_sources[MERGE_INLINE_SOURCES];
};

void merge_init(struct merge *merge, const struct family_schema *family, int64_t now, bool reversed);
void merge_close(struct merge *merge);

/* Add sources newest first. These return NULL without memory. */
struct source *merge_add_memstore(struct merge *merge, struct memstore *memstore, uint64_t read_point,
                                  struct key_range range);
struct source *merge_add_file(struct merge *merge, struct file *file, struct key_range range,
                              struct block_policy policy);

/* Opens a merge that shows every version of one run, expired or not, and puts it on the first row. Close the
 * merge also after a failure. */
MUST_CHECK int merge_open_raw(struct merge *merge, const struct run *run, struct error *err);

/* Starts at the first row that any source is at, for a caller who has positioned them. */
void merge_start(struct merge *merge);

/* These move as their namesakes in source.h do. */
MUST_CHECK int merge_seek_row(struct merge *merge, struct slice key, struct error *err);
MUST_CHECK int merge_next_row(struct merge *merge, struct error *err);
MUST_CHECK int merge_seek_column(struct merge *merge, struct slice qualifier, struct error *err);
MUST_CHECK int merge_next_column(struct merge *merge, struct error *err);
void merge_release(struct merge *merge);

/* Releases the merge if the blocks that it holds have become many. */
static inline void merge_release_if_due(struct merge *merge)
{
    if (merge->held_bytes >= 64 * KIB)
        merge_release(merge);
}

/* The buffers in which its file sources keep what they have read ahead. */
size_t merge_readahead_bytes(const struct merge *merge);
void merge_drop_readahead(struct merge *merge);

/* The only source that has the present row, or NULL if there are several. */
static inline const struct source *merge_sole_source(const struct merge *merge)
{
    return merge->at_row == 1 ? merge->order[0] : NULL;
}

/* Returns 1 with the column's next version, starting at its newest, or 0 if there is no more. */
MUST_CHECK int merge_next_version(struct merge *merge, struct error *err);

/* The bytes of the present version. A large value is read into the arena, and any other is borrowed. */
MUST_CHECK int merge_value(const struct merge *merge, struct arena *arena, struct slice *value,
                           struct error *err);
