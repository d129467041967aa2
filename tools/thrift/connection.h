/* One client's socket: calls in and replies out, in turn. */
#pragma once

#include "tools/thrift/request.h"

/* What all connections draw on. Zero at first. */
struct connection_commons {
    atomic_size_t large_bytes; /* held by large requests and replies on their way */
    atomic_bool polling;       /* one of them is waiting without sleeping */
};

/* Returns when the client has left, has stalled or has sent what is not Thrift, or when `fd` is shut down. */
void connection_serve(int fd, struct client *client, struct connection_commons *commons);

/* Answers the first call with the failure in the client's `call`, since a closed socket would tell nothing.
 */
void connection_refuse(int fd, struct client *client, struct connection_commons *commons);
