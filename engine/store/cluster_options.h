/* The options that only a cluster has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/base/error.h"

#define CLUSTER_GLOBS_MAX 64

/* Zero is the default throughout. */
struct cluster_options {
    bool writable;
    const char *tables[CLUSTER_GLOBS_MAX]; /* only tables that match one of these exist */
    size_t table_count;
    int64_t timeout_ms; /* 0: a call waits for as long as the cluster is away */
    int64_t cache_ms;   /* how long a reader may keep what it read */
    const char *site;   /* an hbase-site.xml, which gives what is not given here */

    const char *principal; /* the user's */
    const char *keytab;
    const char *server_principal; /* where _HOST stands for the server's name; hbase/_HOST by default */

    bool tls;
    const char *ca;
    const char *cert;
    const char *key;

    const char *example; /* one option that was given, and that a data directory would not heed */
};

/* As store_options_parse. */
MUST_CHECK int cluster_options_parse(struct cluster_options *options, const char *option, struct error *err);
