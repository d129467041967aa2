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
#define SASL_SWITCH_TO_SIMPLE (-88) /* in place of a token's length */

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
    uint8_t *room = buffer_room(buffer, RECEIVE_BYTES);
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

static int await(struct job *job, int fd, short events, int64_t limit_ms)
{
    struct pollfd watched = {.fd = fd, .events = events};
    const int64_t until = steady_ms() + limit_ms;
    int rc = job_check(job);
    while (rc == 0 && poll(&watched, 1, CANCEL_POLL_MS) <= 0)
        rc = steady_ms() < until ? job_check(job) : error_set(job->err, SETBACK_MOVED, "it does not answer");
    return rc;
}

static int connect_to(struct channel *channel, struct job *job, const struct addrinfo *address)
{
    channel->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->fd < 0)
        return error_system(job->err, -errno, "cannot make a socket");
    const int on = 1;
    setsockopt(channel->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int failure = connect(channel->fd, address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
    int rc = 0;
    if (failure == EINPROGRESS) {
        socklen_t len = sizeof failure;
        rc = await(job, channel->fd, POLLOUT, CONNECT_MS);
        getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &failure, &len);
    }
    if (rc == 0 && failure != 0)
        rc = error_system(job->err, -failure, "cannot connect");
    if (rc < 0) {
        close(channel->fd);
        channel->fd = -1;
    }
    return rc;
}

static int dial(struct channel *channel, struct job *job, const struct server *server)
{
    char port[8];
    (void)snprintf(port, sizeof port, "%u", server->port);
    struct addrinfo *addresses;
    const int failure =
        getaddrinfo(server->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure != 0)
        return error_set(job->err, -EHOSTUNREACH, "%s", gai_strerror(failure));
    int rc = -EHOSTUNREACH;
    for (const struct addrinfo *address = addresses; address && rc < 0; address = address->ai_next)
        rc = connect_to(channel, job, address);
    freeaddrinfo(addresses);
    return rc;
}

/* One round of a handshake: sends what is queued, and receives something. */
static int converse(struct channel *channel, struct job *job)
{
    int rc = channel_flush(channel, job->err);
    if (rc == 0)
        rc = await(job, channel->fd, channel_is_flushed(channel) ? POLLIN : POLLIN | POLLOUT,
                   job->patience_ms);
    return rc < 0 ? rc : channel_receive(channel, job->err);
}

static int start_tls(struct channel *channel, struct job *job, const struct server *server)
{
    int rc = tls_new(job->client->tls, server->host, &channel->tls, job->err);
    if (rc == 0)
        rc = tls_receive(channel->tls, slice_of(""), &channel->inbox, &channel->outbox, job->err);
    while (rc == 0 && !tls_is_ready(channel->tls))
        rc = converse(channel, job);
    return rc;
}

/* The server answers a token with an i32 status and, if that is 0, a frame; otherwise with two frames, the
 * class and the message of an exception. Returns 1 once the challenge has arrived whole. */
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

static int authenticate(struct channel *channel, struct job *job, struct kerberos *kerberos)
{
    struct buffer answer = {0};
    struct slice challenge = slice_of("");
    int rc = 0;
    while (rc >= 0) {
        buffer_clear(&answer);
        const int done = kerberos_step(kerberos, challenge, &answer, job->err);
        buffer_clear(&channel->inbox);
        rc = done < 0 ? done : channel_queue(channel, buffer_slice(&answer), job->err);
        if (done != 0)
            break;
        while (rc == 0 && (rc = converse(channel, job)) == 0)
            rc = take_challenge(buffer_slice(&channel->inbox), &challenge, job->err);
    }
    buffer_free(&answer);
    return rc;
}

/* Whom a server is taken to be. */
struct server_principal {
    const char *principal;
    const char *host; /* for _HOST in the principal */
};

static int start_kerberos(struct channel *channel, struct job *job, struct server_principal identity)
{
    struct kerberos *kerberos;
    int rc = kerberos_new(job->client->config, identity.principal, identity.host, &kerberos, job->err);
    if (rc < 0)
        return rc;
    rc = authenticate(channel, job, kerberos);
    if (rc == 0 && kerberos_wraps(kerberos))
        channel->kerberos = kerberos;
    else
        kerberos_free(kerberos);
    return rc;
}

static int greet(struct channel *channel, enum service service, const char *user, struct error *err)
{
    struct buffer greeting = {0};
    wire_add_greeting(&greeting, service, user);
    int rc = buffer_check(&greeting, err);
    if (rc == 0)
        rc = channel_queue(channel, buffer_slice(&greeting), err);
    buffer_free(&greeting);
    return rc;
}

static int open_as(struct channel *channel, struct job *job, const struct server *server,
                   enum service service, struct server_principal identity)
{
    const struct config *config = job->client->config;
    const uint8_t preamble[] = {'H', 'B', 'a', 's', 0, config->kerberos ? 0x51 : 0x50};
    *channel = (struct channel){.fd = -1};
    int rc = dial(channel, job, server);
    if (rc == 0 && job->client->tls)
        rc = start_tls(channel, job, server);
    if (rc == 0)
        rc = channel_queue(channel, slice_at(preamble, sizeof preamble), job->err);
    if (rc == 0 && config->kerberos)
        rc = start_kerberos(channel, job, identity);
    return rc < 0 ? rc : greet(channel, service, config->kerberos ? NULL : config->user, job->err);
}

/* Finds the name of the address that the channel has dialled. */
static bool look_up_peer(const struct channel *channel, char host[static NI_MAXHOST])
{
    struct sockaddr_storage address;
    socklen_t len = sizeof address;
    return getpeername(channel->fd, (struct sockaddr *)&address, &len) == 0 &&
           getnameinfo((struct sockaddr *)&address, len, host, NI_MAXHOST, NULL, 0, NI_NAMEREQD) == 0;
}

/* An address may give a number or an alias for the host in a server's principal, and it does not tell whether
 * a registry is a master or a region server. So if Kerberos fails, this tries the server's other identities.
 */
int channel_open(struct channel *channel, struct job *job, const struct server *server, enum service service)
{
    const struct config *config = job->client->config;
    const char *usual =
        service == SERVICE_MASTER ? config->master_principal : config->options.server_principal;
    int rc = open_as(channel, job, server, service, (struct server_principal){usual, server->host});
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
        rc = open_as(channel, job, server, service, others[i]);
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
