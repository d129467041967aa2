/* Moves a scan past rows that have no live cell. It skips known gaps, and records a new gap where it has to
 * walk row by row (gaps.h). */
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

/* Moves the merge to the next row with a live cell, and calls merge_release. The dead stretch begins at the
 * current row or, with `from_start`, at the start of the range. Returns the number of rows walked over. */
MUST_CHECK int dead_rows_skip(const struct family_scan *scan, bool from_start, struct error *err);
