/* One client's socket: calls in and replies out, in turn. */
#pragma once

#include "tools/servers/thrift/request.h"

/* Returns when the client has left, has stalled or has sent what is not Thrift, or when `fd` is shut down.
 * `polling` is common to all connections: one of them is waiting without sleeping. */
void connection_serve(int fd, struct client *client, atomic_bool *polling);

/* Answers the first call with the failure in the client's `call`, since a closed socket would tell nothing.
 */
void connection_refuse(int fd, struct client *client, atomic_bool *polling);
