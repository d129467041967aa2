#include "engine/hbase/rpc/channel.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/base/escape.h"
#include "engine/hbase/rpc/kerberos.h"
#include "engine/hbase/rpc/tls.h"

#define CONNECT_MS 4000
#define RECEIVE_BYTES (64 * KIB)
#define IDLE_BUFFER_BYTES (8 * MIB)
#define SASL_SWITCH_TO_SIMPLE (-88) /* Sent in place of a token's length by a server without Kerberos. */

static int queue_below_kerberos(struct channel *channel, struct slice bytes, struct error *err)
{
    if (channel->tls)
        return tls_send(channel->tls, bytes, &channel->outbox, err);
    buffer_add(&channel->outbox, bytes);
    return buffer_check(&channel->outbox, err);
}

int channel_queue(struct channel *channel, struct slice bytes, struct error *err)
{
    if (!channel->kerberos)
        return queue_below_kerberos(channel, bytes, err);
    buffer_clear(&channel->staging);
    const int rc = kerberos_wrap(channel->kerberos, bytes, &channel->staging, err);
    return rc < 0 ? rc : queue_below_kerberos(channel, buffer_slice(&channel->staging), err);
}

int channel_flush(struct channel *channel, struct error *err)
{
    struct buffer *outbox = &channel->outbox;
    while (channel->sent < outbox->len) {
        const ssize_t len =
            send(channel->fd, outbox->data + channel->sent, outbox->len - channel->sent, MSG_NOSIGNAL);
        if (len < 0)
            return errno == EAGAIN ? 0 : error_system(err, -errno, "cannot send");
        channel->sent += (size_t)len;
    }
    if (outbox->capacity > IDLE_BUFFER_BYTES)
        buffer_free(outbox);
    buffer_clear(outbox);
    channel->sent = 0;
    return 0;
}

static int receive_into(int fd, struct buffer *buffer, struct error *err)
{
    uint8_t *room = buffer_reserve(buffer, RECEIVE_BYTES);
    if (!room)
        return error_no_memory(err);
    const ssize_t len = recv(fd, room, buffer->capacity - buffer->len - 1, 0);
    if (len == 0 || (len < 0 && errno == ECONNRESET))
        return error_set(err, -ECONNRESET, "it closed the connection");
    if (len < 0)
        return errno == EAGAIN ? 0 : error_system(err, -errno, "cannot receive");
    buffer->len += (size_t)len;
    return 0;
}

static int receive_below_kerberos(struct channel *channel, struct buffer *into, struct error *err)
{
    if (!channel->tls)
        return receive_into(channel->fd, into, err);
    buffer_clear(&channel->staging);
    const int rc = receive_into(channel->fd, &channel->staging, err);
    return rc < 0 ? rc
                  : tls_receive(channel->tls, buffer_slice(&channel->staging), into, &channel->outbox, err);
}

int channel_receive(struct channel *channel, struct error *err)
{
    if (!channel->kerberos)
        return receive_below_kerberos(channel, &channel->inbox, err);
    int rc = receive_below_kerberos(channel, &channel->wrapped, err);
    struct slice rest = buffer_slice(&channel->wrapped);
    struct slice token;
    while (rc == 0 && wire_take_framed(&rest, &token))
        rc = kerberos_unwrap(channel->kerberos, token, &channel->inbox, err);
    if (rest.len < channel->wrapped.len)
        buffer_consume(&channel->wrapped, channel->wrapped.len - rest.len);
    return rc;
}

/* ---- Opening ---- */

static int await(struct rpc_context *rpc, int fd, short events, int64_t limit_ms)
{
    struct pollfd watched = {.fd = fd, .events = events};
    const int64_t until = steady_ms() + limit_ms;
    int rc = rpc_check(rpc);
    while (rc == 0 && poll(&watched, 1, CANCEL_POLL_MS) <= 0)
        rc =
            steady_ms() < until ? rpc_check(rpc) : error_set(rpc->err, RETRY_ELSEWHERE, "it does not answer");
    return rc;
}

static int connect_to(struct channel *channel, struct rpc_context *rpc, const struct addrinfo *address)
{
    channel->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->fd < 0)
        return error_system(rpc->err, -errno, "cannot make a socket");
    const int on = 1;
    setsockopt(channel->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int failure = connect(channel->fd, address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
    int rc = 0;
    if (failure == EINPROGRESS) {
        socklen_t len = sizeof failure;
        rc = await(rpc, channel->fd, POLLOUT, CONNECT_MS);
        getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &failure, &len);
    }
    if (rc == 0 && failure != 0)
        rc = error_system(rpc->err, -failure, "cannot connect");
    if (rc < 0) {
        close(channel->fd);
        channel->fd = -1;
    }
    return rc;
}

static int connect_to_server(struct channel *channel, struct rpc_context *rpc,
                             const struct server_address *server)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", server->port);
    struct addrinfo *addresses;
    const int failure =
        getaddrinfo(server->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure != 0)
        return error_set(rpc->err, -EHOSTUNREACH, "%s", gai_strerror(failure));
    int rc = -EHOSTUNREACH;
    for (const struct addrinfo *address = addresses; address && rc < 0; address = address->ai_next)
        rc = connect_to(channel, rpc, address);
    freeaddrinfo(addresses);
    return rc;
}

/* Does one round of a handshake: it sends what is queued, and waits to receive something. */
static int handshake_round(struct channel *channel, struct rpc_context *rpc)
{
    int rc = channel_flush(channel, rpc->err);
    if (rc == 0)
        rc = await(rpc, channel->fd, channel_is_flushed(channel) ? POLLIN : POLLIN | POLLOUT,
                   rpc->reply_timeout_ms);
    return rc < 0 ? rc : channel_receive(channel, rpc->err);
}

static int start_tls(struct channel *channel, struct rpc_context *rpc, const struct server_address *server)
{
    int rc = tls_new(rpc->client->tls, server->host, &channel->tls, rpc->err);
    if (rc == 0)
        rc = tls_receive(channel->tls, slice_of(""), &channel->inbox, &channel->outbox, rpc->err);
    while (rc == 0 && !tls_is_ready(channel->tls))
        rc = handshake_round(channel, rpc);
    return rc;
}

/* Parses the server's answer to a token, and returns 1 once the whole challenge has arrived. The answer is an
 * i32 status, followed by one frame if the status is 0, or else by an exception's class and message. */
static int take_challenge(struct slice received, struct slice *challenge, struct error *err)
{
    if (received.len < 8)
        return 0;
    struct slice rest = slice_tail(received, 4);
    if (wire_number(received.data, 4) == 0) {
        if ((int32_t)wire_number(rest.data, 4) == SASL_SWITCH_TO_SIMPLE)
            return error_set(err, -ENOKEY, "it does not use Kerberos; leave out principal= and keytab=");
        return wire_take_framed(&rest, challenge);
    }
    struct slice message = slice_of("");
    if (wire_take_framed(&rest, &message))
        wire_take_framed(&rest, &message);
    return error_set(err, -ENOKEY, "it refused our Kerberos ticket: %s", SHOWN(message));
}

static int authenticate(struct channel *channel, struct rpc_context *rpc, struct kerberos *kerberos)
{
    struct buffer answer = {0};
    struct slice challenge = slice_of("");
    int rc = 0;
    while (rc >= 0) {
        buffer_clear(&answer);
        const int done = kerberos_step(kerberos, challenge, &answer, rpc->err);
        buffer_clear(&channel->inbox);
        rc = done < 0 ? done : channel_queue(channel, buffer_slice(&answer), rpc->err);
        if (done != 0)
            break;
        while (rc == 0 && (rc = handshake_round(channel, rpc)) == 0)
            rc = take_challenge(buffer_slice(&channel->inbox), &challenge, rpc->err);
    }
    buffer_free(&answer);
    return rc;
}

/* This is one guess at a server's Kerberos principal. */
struct server_principal {
    const char *principal;
    const char *host; /* This replaces _HOST in the principal. */
};

static int start_kerberos(struct channel *channel, struct rpc_context *rpc, struct server_principal principal)
{
    struct kerberos *kerberos;
    int rc = kerberos_new(rpc->client->config, principal.principal, principal.host, &kerberos, rpc->err);
    if (rc < 0)
        return rc;
    rc = authenticate(channel, rpc, kerberos);
    if (rc == 0 && kerberos_wraps(kerberos))
        channel->kerberos = kerberos;
    else
        kerberos_free(kerberos);
    return rc;
}

static int send_connection_header(struct channel *channel, enum rpc_service service, const char *user,
                                  struct error *err)
{
    struct buffer header = {0};
    frame_add_connection_header(&header, service, user);
    int rc = buffer_check(&header, err);
    if (rc == 0)
        rc = channel_queue(channel, buffer_slice(&header), err);
    buffer_free(&header);
    return rc;
}

static int open_as(struct channel *channel, struct rpc_context *rpc, const struct server_address *server,
                   enum rpc_service service, struct server_principal principal)
{
    const struct cluster_config *config = rpc->client->config;
    const uint8_t preamble[] = {'H', 'B', 'a', 's', 0, config->kerberos ? 0x51 : 0x50};
    *channel = (struct channel){.fd = -1};
    int rc = connect_to_server(channel, rpc, server);
    if (rc == 0 && rpc->client->tls)
        rc = start_tls(channel, rpc, server);
    if (rc == 0)
        rc = channel_queue(channel, slice_at(preamble, sizeof preamble), rpc->err);
    if (rc == 0 && config->kerberos)
        rc = start_kerberos(channel, rpc, principal);
    return rc < 0
               ? rc
               : send_connection_header(channel, service, config->kerberos ? NULL : config->user, rpc->err);
}

/* Finds the host name of the address that the channel is connected to. */
static bool look_up_peer(const struct channel *channel, char host[static NI_MAXHOST])
{
    struct sockaddr_storage address;
    socklen_t len = sizeof address;
    return getpeername(channel->fd, (struct sockaddr *)&address, &len) == 0 &&
           getnameinfo((struct sockaddr *)&address, len, host, NI_MAXHOST, NULL, 0, NI_NAMEREQD) == 0;
}

/* If Kerberos fails, this retries with the other principals that the server might have. The address may be an
 * IP address or an alias rather than the host name in the principal, and a registry may be either a master or
 * a region server. */
int channel_open(struct channel *channel, struct rpc_context *rpc, const struct server_address *server,
                 enum rpc_service service)
{
    const struct cluster_config *config = rpc->client->config;
    const char *usual =
        service == SERVICE_MASTER ? config->master_principal : config->options.server_principal;
    int rc = open_as(channel, rpc, server, service, (struct server_principal){usual, server->host});
    if (rc != -ENOKEY)
        return rc;

    char canonical[NI_MAXHOST];
    const bool renamed =
        config->reverse_lookup && look_up_peer(channel, canonical) && strcmp(canonical, server->host) != 0;
    const bool may_be_master = service == SERVICE_REGISTRY && strcmp(usual, config->master_principal) != 0;
    struct server_principal others[3];
    size_t count = 0;
    if (renamed)
        others[count++] = (struct server_principal){usual, canonical};
    if (may_be_master)
        others[count++] = (struct server_principal){config->master_principal, server->host};
    if (may_be_master && renamed)
        others[count++] = (struct server_principal){config->master_principal, canonical};
    for (size_t i = 0; rc == -ENOKEY && i < count; i++) {
        channel_close(channel);
        rc = open_as(channel, rpc, server, service, others[i]);
    }
    return rc;
}

void channel_close(struct channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    tls_free(channel->tls);
    kerberos_free(channel->kerberos);
    buffer_free(&channel->inbox);
    buffer_free(&channel->outbox);
    buffer_free(&channel->wrapped);
    buffer_free(&channel->staging);
}
