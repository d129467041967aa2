/* The status page and /metrics on a TCP port. */
#pragma once

#include "tools/servers/common/port.h"

struct web_server;

/* Returns once the port listens. It starts a thread, which inherits the caller's signal mask. ENOTSUP in a
 * build without libmicrohttpd. */
MUST_CHECK int web_start(const struct port_options *options, struct web_server **out, struct error *err);

/* Ends every connection, and returns once none uses the store. NULL does nothing. */
void web_stop(struct web_server *server);
