#include "engine/hbase/open/hbase.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/hbase/admin/status.h"
#include "engine/hbase/locate/clock.h"
#include "engine/hbase/locate/master_and_meta.h"
#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/locate/schema_cache.h"
#include "engine/hbase/read/scratch.h"
#include "engine/hbase/rpc/connection.h"
#include "engine/hbase/rpc/tls.h"
#include "engine/hbase/state/ops.h"

#define OPEN_MS 8000
#define DEFAULT_SCRATCH_BYTES (256 * MIB)
#define CAPABILITY_AUTHORIZATION 2
#define CAPABILITY_CELL_VISIBILITY 4

static int cluster_close(struct store *store, UNUSED struct error *err)
{
    struct cluster *cluster = cluster_of(store);
    connections_close(&cluster->client);
    region_cache_forget(cluster, NULL);
    buffer_free(&cluster->regions.entries);
    schema_cache_forget(cluster, NULL);
    scratch_clear(&cluster->scratch, NULL);
    tls_context_free(cluster->client.tls);
    arena_free(&cluster->arena);
    free(cluster);
    return 0;
}

static int64_t cluster_now(struct store *store)
{
    return clock_steady_now(cluster_of(store));
}

static void cluster_release(UNUSED struct store *store, struct admission *admission)
{
    *admission = (struct admission){0};
}

/* Does nothing. A finished write is as safe as its table's DURABILITY makes it; HBase offers no more. */
static int cluster_sync(UNUSED struct store *store, UNUSED struct call *call)
{
    return 0;
}

/* Reports a size of 0, because HBase does not tell how large its disks are. */
static int cluster_space(UNUSED struct store *store, struct statvfs *out, UNUSED struct call *call)
{
    *out = (struct statvfs){.f_bsize = 4 * KIB, .f_frsize = 4 * KIB, .f_namemax = NAME_MAX};
    return 0;
}

static const struct store_ops cluster_ops = {
    .close = cluster_close,
    .now = cluster_now,
    .get = cluster_get,
    .scan = cluster_scan,
    .mutate = cluster_mutate,
    .admit = cluster_admit,
    .release = cluster_release,
    .move = cluster_move,
    .sync = cluster_sync,
    .load = cluster_load,
    .namespaces = cluster_namespaces,
    .tables = cluster_tables,
    .describe = cluster_describe,
    .find_table = cluster_find_table,
    .regions = cluster_regions,
    .snapshots = cluster_snapshots,
    .administer = cluster_administer,
    .status = cluster_status,
    .user = cluster_user,
    .space = cluster_space,
};

/* Refuses HBase before 2.4, whose servers ignore the condition of a batch and apply it anyway. */
static int check_version(struct slice version, struct error *err)
{
    struct slice major;
    struct slice minor;
    struct slice rest;
    int64_t numbers[2];
    slice_cut(version, '.', &major, &rest);
    slice_cut(rest, '.', &minor, &rest);
    if (parse_int64(major, &numbers[0]) && parse_int64(minor, &numbers[1]) &&
        (numbers[0] > 2 || (numbers[0] == 2 && numbers[1] >= 4)))
        return 0;
    return error_set(err, -ENOTSUP, "safe writes need HBase 2.4 or later, and this is %s; leave out writable",
                     SHOWN(version));
}

/* Adds a server to the seeds, because those that the address names may all be gone one day. */
static void learn_seed(struct cluster_config *config, const Pb__ServerName *name)
{
    if (config->registry && name && config->seed_count < SEEDS_MAX)
        config->seed_count +=
            server_from(wire_slice(name->host), name->port, &config->seeds[config->seed_count]);
}

static int take_status(struct cluster *cluster, const Pb__ClusterStatus *status, struct error *err)
{
    int64_t reported_at = 0;
    learn_seed(&cluster->config, status->master);
    for (size_t i = 0; i < status->n_standbys; i++)
        learn_seed(&cluster->config, status->standbys[i]);
    for (size_t i = 0; i < status->n_live; i++) {
        learn_seed(&cluster->config, status->live[i]->server);
        reported_at = MAX(reported_at, (int64_t)MIN(status->live[i]->load->reported_at, CLOCK_MS_MAX));
    }
    clock_estimate(cluster, reported_at);
    if (cluster->store.read_only)
        return 0;
    return check_version(status->version ? wire_slice(status->version->text) : slice_of("unknown"), err);
}

static int read_capabilities(struct rpc_context *rpc, struct arena *arena)
{
    const Pb__Capabilities *found;
    const int rc = master_call(rpc, "getSecurityCapabilities", NULL, TYPE_OF(capabilities), arena, &found);
    for (size_t i = 0; rc == 0 && i < found->n_capabilities; i++) {
        rpc->cluster->has_grants |= found->capabilities[i] == CAPABILITY_AUTHORIZATION;
        rpc->cluster->has_labels |= found->capabilities[i] == CAPABILITY_CELL_VISIBILITY;
    }
    return rc;
}

static int first_contact(struct cluster *cluster, struct error *err)
{
    struct call call = {0};
    struct rpc_context rpc;
    struct arena arena = {0};
    struct server_address master;
    const Pb__ClusterStatus *status;
    int rc = rpc_start(&rpc, cluster, &call);
    rpc.deadline = steady_ms() + OPEN_MS;
    /* Ask the seeds once, without retries, so that opening fails quickly if none knows of a master. */
    if (rc == 0)
        rc = role_find_server(&rpc, ROLE_MASTER, &master);
    if (rc == 0)
        rc = status_read(&rpc, &arena, &status);
    if (rc == 0)
        rc = take_status(cluster, status, &call.error);
    if (rc == 0)
        rc = read_capabilities(&rpc, &arena);
    arena_free(&arena);
    *err = call.error;
    return is_retryable(rc) ? err->code = -EHOSTUNREACH : rc;
}

static int connect_to_cluster(struct cluster *cluster, struct error *err)
{
    int rc = cluster->config.options.tls
                 ? tls_context_new(&cluster->config.options, &cluster->client.tls, err)
                 : 0;
    if (rc == 0)
        rc = first_contact(cluster, err);
    /* If the cluster demands Kerberos, try again with the user's own ticket. */
    if (rc == -EACCES && !cluster->config.kerberos) {
        cluster->config.kerberos = true;
        rc = first_contact(cluster, err);
    }
    cluster->client.opened = true;
    return rc;
}

int hbase_open(const char *address, const struct store_options *options, struct store **out,
               struct error *err)
{
    struct cluster *cluster = malloc(sizeof *cluster);
    if (!cluster)
        return error_no_memory(err);
    *cluster = (struct cluster){
        .store = {.ops = &cluster_ops,
                  .read_only = options->read_only || !options->cluster.writable,
                  .abilities = {.is_shared = true, .catalog_valid_ms = options->cluster.cache_ms}},
        .client = {&cluster->config, options->errors, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .roles.mutex = PTHREAD_MUTEX_INITIALIZER,
        .regions.mutex = PTHREAD_MUTEX_INITIALIZER,
        .schemas.mutex = PTHREAD_MUTEX_INITIALIZER,
        .clock.mutex = PTHREAD_MUTEX_INITIALIZER,
        .scratch = {.limit_bytes = options->memory_bytes > 0 ? options->memory_bytes : DEFAULT_SCRATCH_BYTES,
                    .mutex = PTHREAD_MUTEX_INITIALIZER},
        .row_locks = {.mutex = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER},
    };
    budget_init(&cluster->store.budget, options->memory_bytes);
    int rc = getrandom(&cluster->client_id, sizeof cluster->client_id, 0) < 0
                 ? error_system(err, -errno, "getrandom")
                 : 0;
    if (rc == 0)
        rc = config_load(&cluster->config, address, &options->cluster, &cluster->arena, err);
    if (rc == 0)
        rc = connect_to_cluster(cluster, err);
    if (rc < 0) {
        cluster_close(&cluster->store, err);
        error_prefix(err, "%s", address);
        return rc;
    }
    *out = &cluster->store;
    return 0;
}
