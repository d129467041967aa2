/* What the store tells about itself: entries of struct store_ops. */
#pragma once

#include "engine/store/store.h"

MUST_CHECK int lsm_namespaces(struct store *store, struct arena *arena, struct namespace_info **out,
                              size_t *count, struct call *call);
MUST_CHECK int lsm_tables(struct store *store, const char *namespace, struct arena *arena, const char ***out,
                          size_t *count, struct call *call);
MUST_CHECK int lsm_describe(struct store *store, const char *table, struct arena *arena,
                            struct table_info *out, struct call *call);
MUST_CHECK int lsm_regions(struct store *store, const char *table, struct arena *arena,
                           struct region_info **out, size_t *count, struct call *call);
MUST_CHECK int lsm_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out,
                             size_t *count, struct call *call);
MUST_CHECK int lsm_status(struct store *store, struct arena *arena, struct store_status *out,
                          struct call *call);
MUST_CHECK int lsm_space(struct store *store, struct statvfs *out, struct call *call);
