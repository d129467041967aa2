/* SCRATCH_FAMILY. A cluster's tables have no such family, so it lives in this store's memory. Any thread. */
#pragma once

#include "engine/hbase/state/cluster.h"
#include "engine/model/mutation.h"
#include "engine/model/selection.h"

bool selection_has_scratch(const struct selection *selection);

/* Copies of the selected files in the range, as ascending rows. */
MUST_CHECK int scratch_read(struct cluster *cluster, const char *table, struct key_range range,
                            const struct selection *selection, struct arena *arena, struct rows *out,
                            struct error *err);

/* Puts the files of one row in their place among its other cells. */
void scratch_join(struct row *row, const struct row *files, const struct selection *selection,
                  struct arena *arena);

/* A copy of one file, or NULL. */
MUST_CHECK int scratch_find(struct cluster *cluster, const char *table, struct slice row, struct slice name,
                            struct arena *arena, const struct cell **out, struct error *err);

/* The caller holds the row's lock. */
MUST_CHECK int scratch_apply(struct scratch *scratch, const char *table, struct slice row,
                             const struct operation *operation, int64_t now, struct error *err);

/* ENOSPC unless so many more bytes fit. */
MUST_CHECK int scratch_check_room(struct scratch *scratch, size_t bytes, struct error *err);

/* Of one table, or with NULL of all. */
void scratch_clear(struct scratch *scratch, const char *table);
