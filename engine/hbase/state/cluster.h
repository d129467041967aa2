/* The state of a store on a cluster, and its entries of store_ops.h.
 *
 * The files of this directory, from the wire up:
 *
 *   wire, tls, kerberos, channel, connection   bytes, then calls to one server
 *   job, landmarks, regions, tables, clock     retries; where things are; what is remembered of them
 *   filters, reading, multi, get, assembly,    reads
 *   remote_scanner, cursor, mob
 *   probe, plan, guard, lineage, suspects,     writes: edit.h tells how they keep the data model
 *   edit, batch, write
 *   spool, vet, load                           bulk loads
 *   catalog, descriptor, admin, upkeep,        the rest of store.h
 *   status, scratch
 *
 * No mutex is held while another is taken, nor while the network is awaited. */
#pragma once

#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/master_and_meta.h"
#include "engine/hbase/read/scratch.h"
#include "engine/store/store_ops.h"

struct cluster {
    struct store store;
    struct arena arena; /* of the configuration */
    struct config config;
    struct error_log *errors;
    struct ssl_ctx_st *tls;
    bool opened;
    bool has_grants;   /* it checks permissions, and leaves out of its answers what a user may not see */
    bool has_labels;   /* it enforces visibility labels */
    uint64_t identity; /* random */
    atomic_uint_fast64_t serial;
    atomic_uint_fast64_t calls;
    atomic_uint_fast64_t received_bytes;
    atomic_uint_fast64_t settled_doubts;
    atomic_uint_fast64_t unknown_outcomes;
    atomic_size_t seed; /* the one that answered last */
    struct scratch scratch;

    pthread_mutex_t mutex; /* guards all below */
    struct connection *connections;
    struct server landmarks[LANDMARK_COUNT]; /* port 0 is unknown */
    struct buffer regions;                   /* of regions.c */
    struct known_table *tables;
    struct clock clock;
    struct row_lock *row_locks;
    pthread_cond_t row_unlocked;
};

static inline struct cluster *cluster_of(struct store *store)
{
    return CONTAINER_OF(store, struct cluster, store);
}

/* job_start for a call about one table, which must exist for this mount. */
MUST_CHECK int job_start_on(struct job *job, struct store *store, const char *table, struct call *call);

/* Returns 1 or 0. With `scratch`, a row of scratch files counts too. */
MUST_CHECK int table_has_rows(struct job *job, const char *table, bool scratch);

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
