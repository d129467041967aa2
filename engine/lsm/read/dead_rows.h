/* Moves a scan past rows in which nothing is alive. It jumps the gaps that are known, and notes those that it
 * has to walk (gaps.h). */
#pragma once

#include "engine/lsm/read/lookup.h"
#include "engine/lsm/state/lsm.h"

/* One family of one region, as a scan reads it. */
struct family_scan {
    struct lsm *lsm;
    const struct table_view *view;
    const struct family *family;
    struct merge *merge;
    struct key_range range; /* The merge has every source that has rows in this range. */
};

/* dead_rows_skip walks over at most this many rows in one call. */
#define DEAD_ROWS_MAX 16384

/* Puts the merge on the first row of the range that lies in no known gap. */
MUST_CHECK int dead_rows_seek_first(const struct family_scan *scan, struct error *err);

/* Puts the merge at the start of the next row with a live cell, counting from its present row or from the
 * start of the range. It releases the merge. Returns how many rows it has walked over. */
MUST_CHECK int dead_rows_skip(const struct family_scan *scan, bool from_start, struct error *err);
