/* How to reach a cluster: its address, the options and the site file, put together. */
#pragma once

#include "engine/base/arena.h"
#include "engine/store/cluster_options.h"

#define SEEDS_MAX 16

struct server {
    char host[256];
    uint16_t port;
};

/* The bits by which SASL names them. */
enum protection {
    PROTECTION_AUTHENTICATION = 1,
    PROTECTION_INTEGRITY = 2,
    PROTECTION_PRIVACY = 4,
};

struct config {
    struct cluster_options options; /* with absolute paths */
    const char *address;
    bool registry; /* the seeds are HBase's own servers, and not ZooKeeper's */
    struct server seeds[SEEDS_MAX];
    size_t seed_count;
    const char *znode;
    const char *user; /* whom we claim to be where there is no Kerberos */
    bool kerberos;
    const char *master_principal;
    bool reverse_lookup; /* _HOST in a principal may stand for the name that a server's address resolves to */
    unsigned protections; /* those that we accept */
    size_t cell_bytes_max;
};

/* All of it lives in the arena. */
MUST_CHECK int config_load(struct config *config, const char *address, const struct cluster_options *options,
                           struct arena *arena, struct error *err);

/* Whether the table exists for this mount. */
bool config_shows_table(const struct config *config, const char *table);

MUST_CHECK bool server_from(struct slice host, int64_t port, struct server *out);

/* From "HOST", "HOST:PORT" or "[IPV6]:PORT". */
MUST_CHECK bool server_parse(struct slice text, uint16_t default_port, struct server *out);

static inline bool server_equal(const struct server *a, const struct server *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}
