/* A stream of bytes to one service of one server: TCP, under TLS and Kerberos where the cluster has them.
 * One thread at a time. Only channel_open waits. After any failure a channel can only be closed. */
#pragma once

#include "engine/hbase/rpc/retry.h"

struct channel {
    int fd;
    struct buffer inbox; /* received and decoded; the owner takes from it */

    struct ssl_st *tls;
    struct kerberos *kerberos; /* only if it wraps the stream */
    struct buffer outbox;      /* ready for the socket */
    size_t sent;               /* of the outbox */
    struct buffer wrapped;     /* received, but not yet a whole Kerberos token */
    struct buffer staging;     /* between two layers */
};

/* Connects, authenticates, and queues the greeting. The channel must be closed also after a failure. */
MUST_CHECK int channel_open(struct channel *channel, struct job *job, const struct server *server,
                            enum service service);
void channel_close(struct channel *channel);

MUST_CHECK int channel_queue(struct channel *channel, struct slice bytes, struct error *err);

/* Sends what the socket takes of the queue. */
MUST_CHECK int channel_flush(struct channel *channel, struct error *err);

/* Adds to the inbox what has arrived. The end of the stream is ECONNRESET. */
MUST_CHECK int channel_receive(struct channel *channel, struct error *err);

static inline bool channel_is_flushed(const struct channel *channel)
{
    return channel->outbox.len == 0;
}
