/* Keeps the cells of SCRATCH_FAMILY in this store's memory, since a cluster's tables have no such family. Any
 * thread may call these functions. */
#pragma once

#include "engine/hbase/state/cluster.h"
#include "engine/model/mutation.h"
#include "engine/model/selection.h"

bool selection_has_scratch(const struct selection *selection);

/* Copies the selected files in the range into the arena, as rows in ascending order. */
MUST_CHECK int scratch_read(struct cluster *cluster, const char *table, struct key_range range,
                            const struct selection *selection, struct arena *arena, struct rows *out,
                            struct error *err);

/* Merges a row's scratch files into its other cells, in column order. */
void scratch_join(struct row *row, const struct row *files, const struct selection *selection,
                  struct arena *arena);

/* Copies one file into the arena. `*out` is NULL if there is no such file. */
MUST_CHECK int scratch_find(struct cluster *cluster, const char *table, struct slice row, struct slice name,
                            struct arena *arena, const struct cell **out, struct error *err);

/* Applies an operation to the scratch files of a row. The caller holds the row's lock. */
MUST_CHECK int scratch_apply(struct scratch_files *scratch, const char *table, struct slice row,
                             const struct operation *operation, int64_t now, struct error *err);

/* Fails with ENOSPC unless `bytes` more fit. */
MUST_CHECK int scratch_check_room(struct scratch_files *scratch, size_t bytes, struct error *err);

/* Removes the scratch files of one table, or of all if `table` is NULL. */
void scratch_clear(struct scratch_files *scratch, const char *table);
