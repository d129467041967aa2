/* Declares a cluster's entries of store_ops.h, which are defined in read/, write/, load/ and admin/. */
#pragma once

#include "engine/hbase/state/cluster.h"

int cluster_get(struct store *store, const char *table, const struct slice *keys, size_t count,
                const struct selection *selection, struct arena *arena, struct row *rows, int64_t *valid_ms,
                struct call *call);
int cluster_scan(struct store *store, const char *table, const struct scan *scan, struct cursor **out,
                 struct call *call);
int cluster_mutate(struct store *store, const char *table, const struct mutation *mutations, size_t count,
                   size_t *applied, struct call *call);
int cluster_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
                  struct admission *admission, struct call *call);
int cluster_move(struct store *store, const struct place *from, const struct place *to, bool keep_target,
                 struct call *call);
int cluster_load(struct store *store, const char *table, const struct load *load, struct bulk_writer **out,
                 struct call *call);
int cluster_namespaces(struct store *store, struct arena *arena, struct namespace_info **out, size_t *count,
                       struct call *call);
int cluster_tables(struct store *store, const char *namespace, struct arena *arena, const char ***out,
                   size_t *count, struct call *call);
int cluster_describe(struct store *store, const char *table, struct arena *arena, struct table_info *out,
                     struct call *call);
int cluster_find_table(struct store *store, const char *table, struct arena *arena, struct table_info *out,
                       struct call *call);
int cluster_regions(struct store *store, const char *table, struct arena *arena, struct region_info **out,
                    size_t *count, struct call *call);
int cluster_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out, size_t *count,
                      struct call *call);
int cluster_administer(struct store *store, const struct admin *request, struct call *call);
int cluster_status(struct store *store, struct arena *arena, struct store_status *out, struct call *call);
int cluster_user(struct store *store, struct buffer *name, struct call *call);
