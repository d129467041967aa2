/* Creates, splits and merges regions. Only runs are redistributed, and no data is copied. */
#pragma once

#include "engine/lsm/state/catalog_commit.h"

/* Gives an unsealed table empty regions, split at `keys`. The keys may be in any order. */
MUST_CHECK int regions_create(struct lsm *lsm, struct table *table, const struct slice *keys, size_t count,
                              struct error *err);

MUST_CHECK int region_by_name(const struct table *table, const char *name, struct region **region,
                              struct error *err);

/* These are edits for lsm_commit, whose context is a struct admin. The caller holds the table's lock. */
catalog_edit_fn regions_split;
catalog_edit_fn regions_merge;

bool regions_are_due_to_split(const struct table *table);

/* Halves each region that has outgrown MAX_FILESIZE. Returns 1, or 0 if it split none. The caller holds the
 * table's lock. */
MUST_CHECK int regions_split_large(struct lsm *lsm, uint64_t table_id, struct error *err);
