/* Calls to servers. A store keeps one connection to each service of each server, with any number of calls in
 * flight on it. It has no thread for them: one of the callers who wait reads the replies of all. */
#pragma once

#include "engine/hbase/rpc/retry.h"

/* One call in flight. Zero at first; it can be used again, and must not move while it is open. */
struct exchange {
    struct connection *connection; /* NULL unless it is open */
    const ProtobufCMessageDescriptor *reply_type;
    uint32_t id;
    bool answered;
    struct buffer frame;
    struct exchange *prev, *next;
};

/* Sends the request, and leaves the exchange open unless that fails. */
MUST_CHECK int exchange_begin(struct exchange *exchange, struct job *job, const struct server *server,
                              const struct request *request);

/* Waits for the reply, whose cells lie in `frame` until the exchange is begun again. The exchange stays open
 * only if the job ends first. */
MUST_CHECK int exchange_finish(struct exchange *exchange, struct job *job, struct arena *arena,
                               struct reply *reply);

/* Sends a request if there is a connection for it, and neither waits nor tells whether it could. */
void server_notify(struct rpc_client *client, const struct server *server, const struct request *request);

/* Gives up on the reply, if it is awaited, and frees the frame. */
void exchange_drop(struct exchange *exchange);

/* One attempt at a call. All of the reply lies in the arena. */
MUST_CHECK int server_call(struct job *job, const struct server *server, const struct request *request,
                           struct arena *arena, struct reply *reply);

void connections_close(struct rpc_client *client);
