/* A channel is a stream of bytes to one service of one server. It uses TCP, with TLS and Kerberos if the
 * cluster has them. One thread may use it at a time, and only channel_open waits. After a failure it can only
 * be closed. */
#pragma once

#include "engine/hbase/rpc/retry.h"

struct channel {
    int fd;
    struct buffer inbox; /* Received and decoded bytes, for the channel's owner to consume. */

    struct ssl_st *tls;
    struct kerberos *kerberos; /* This is NULL unless Kerberos wraps the stream. */
    struct buffer outbox;      /* These bytes are ready for the socket. */
    size_t sent;               /* This many bytes of the outbox have been sent. */
    struct buffer wrapped;     /* These received bytes are not yet a whole Kerberos token. */
    struct buffer staging;     /* Temporary space for bytes passing between the socket, TLS and Kerberos. */
};

/* Connects, authenticates, and queues the connection header. The caller must close the channel even if this
 * fails. */
MUST_CHECK int channel_open(struct channel *channel, struct rpc_context *rpc,
                            const struct server_address *server, enum rpc_service service);
void channel_close(struct channel *channel);

MUST_CHECK int channel_queue(struct channel *channel, struct slice bytes, struct error *err);

/* Sends as much of the queue as the socket takes without waiting. */
MUST_CHECK int channel_flush(struct channel *channel, struct error *err);

/* Adds what has arrived to the inbox. At the end of the stream it fails with ECONNRESET. */
MUST_CHECK int channel_receive(struct channel *channel, struct error *err);

static inline bool channel_is_flushed(const struct channel *channel)
{
    return channel->outbox.len == 0;
}
