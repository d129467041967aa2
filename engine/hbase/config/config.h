/* Combines the address, the options and the site file into the settings for reaching a cluster. */
#pragma once

#include "engine/base/arena.h"
#include "engine/store/cluster_options.h"

#define SEEDS_MAX 16

struct server_address {
    char host[256];
    uint16_t port;
};

/* The values are the bits that SASL uses for these levels. */
enum sasl_protection {
    PROTECTION_AUTHENTICATION = 1,
    PROTECTION_INTEGRITY = 2,
    PROTECTION_PRIVACY = 4,
};

struct cluster_config {
    struct cluster_options options; /* The paths in these options are absolute. */
    const char *address;
    bool registry; /* The seeds (the hosts we contact first) are HBase servers, not ZooKeeper. */
    struct server_address seeds[SEEDS_MAX];
    size_t seed_count;
    const char *znode;
    const char *user; /* The user name that we send to the cluster when Kerberos is off. */
    bool kerberos;
    const char *master_principal;
    /* Also try a reverse DNS lookup of a server's address to fill in _HOST in its principal. */
    bool reverse_lookup;
    unsigned protections; /* We accept these levels of enum sasl_protection. */
    size_t cell_bytes_max;
};

/* Everything that the configuration points to is allocated in the arena. */
MUST_CHECK int config_load(struct cluster_config *config, const char *address,
                           const struct cluster_options *options, struct arena *arena, struct error *err);

/* Returns false if the option tables= hides the table. */
bool config_shows_table(const struct cluster_config *config, const char *table);

MUST_CHECK bool server_from(struct slice host, int64_t port, struct server_address *out);

/* Parses "HOST", "HOST:PORT" or "[IPV6]:PORT". */
MUST_CHECK bool server_parse(struct slice text, uint16_t default_port, struct server_address *out);

static inline bool server_equal(const struct server_address *a, const struct server_address *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}
