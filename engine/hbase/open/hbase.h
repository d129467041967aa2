/* Opens a store on an Apache HBase 2 cluster, which is reached over its native RPC. */
#pragma once

#include "engine/store/store.h"

/* Fails within seconds if the cluster cannot be reached. A build without the libraries that this needs
 * answers ENOTSUP, and names them. */
MUST_CHECK int hbase_open(const char *address, const struct store_options *options, struct store **out,
                          struct error *err);
