/* Reads a znode. No session is kept, because the answers are cached and are needed again only after a
 * failure. */
#pragma once

#include "engine/hbase/rpc/retry.h"

/* Fails with ENOENT if there is no such znode, and with RETRY_ELSEWHERE if the server does not answer. */
MUST_CHECK int zookeeper_read(struct rpc_context *rpc, const struct server_address *server, const char *path,
                              struct buffer *value);
