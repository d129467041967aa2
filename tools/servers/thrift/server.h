/* HBase's Thrift 1 service on a TCP port. */
#pragma once

#include "tools/servers/common/port.h"

struct thrift_server;

/* Returns once the port listens. It starts threads, which inherit the caller's signal mask. */
MUST_CHECK int thrift_start(const struct port_options *options, struct thrift_server **out,
                            struct error *err);

/* Ends every connection, and returns once none uses the store. NULL does nothing. */
void thrift_stop(struct thrift_server *server);
