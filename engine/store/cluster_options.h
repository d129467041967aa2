/* The options for connecting to an HBase cluster. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/base/error.h"

#define CLUSTER_GLOBS_MAX 64

/* Zero is the default for every field. */
struct cluster_options {
    bool writable;
    const char *tables[CLUSTER_GLOBS_MAX]; /* Only tables that match one of these globs are visible. */
    size_t table_count;
    int64_t timeout_ms; /* With 0, a call waits for as long as the cluster is unreachable. */
    int64_t cache_ms;   /* How long a reader may keep what it has read. */
    const char *site;   /* The path of an hbase-site.xml, which supplies the options that are not given. */

    const char *principal; /* The user's Kerberos principal. */
    const char *keytab;
    const char *server_principal; /* _HOST in it stands for the server's name. The default is hbase/_HOST. */

    bool tls;
    const char *ca;
    const char *cert;
    const char *key;

    /* A cluster option that the user gave. Opening a data directory then fails, and the error names it. */
    const char *example;
};
