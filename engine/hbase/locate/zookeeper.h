/* Reading a znode. No session is kept: the answers are remembered, and are needed again only after a fault.
 */
#pragma once

#include "engine/hbase/rpc/retry.h"

/* ENOENT if there is no such znode, and SETBACK_MOVED if the server does not answer. */
MUST_CHECK int zookeeper_read(struct job *job, const struct server *server, const char *path,
                              struct buffer *value);
