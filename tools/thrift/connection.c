#include "tools/thrift/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "tools/thrift/clock.h"
#include "tools/thrift/service.h"

#define REQUEST_BYTES_MAX (128 * MIB)
#define STALL_SECONDS 60
#define FAREWELL_SECONDS 2

/* A connection always has this much for a request and for a reply. The rest comes from a common allowance, so
 * that stalled clients can neither exhaust memory nor hold up ordinary calls. */
#define OWN_BYTES MIB
#define LARGE_BYTES_MAX GIB

#define READ_BYTES (16 * KIB)

/* Waking a thread costs more than most calls do, so a client that calls back to back is polled for. */
#define POLL_MICROS 60
#define POLL_PAUSE_MAX 255

struct connection {
    struct wire_source source;
    int fd;
    struct connection_commons *commons;
    struct buffer in;
    size_t start; /* of the present message in `in` */
    struct buffer out;
    size_t large_bytes;
    size_t poll_pause; /* in calls */
    size_t calls_unpolled;
    int64_t deadline; /* for all that is still to happen, or NEVER */
};

/* Changes the connection's share of the allowance to what `bytes` need, unless there is not that much. */
static bool hold(struct connection *connection, size_t bytes)
{
    const size_t large = bytes > OWN_BYTES ? bytes - OWN_BYTES : 0;
    const size_t change = large - connection->large_bytes; /* wraps around to give back */
    if (change == 0)
        return true;
    const size_t total = atomic_fetch_add(&connection->commons->large_bytes, change) + change;
    if (large > connection->large_bytes && total > LARGE_BYTES_MAX) {
        atomic_fetch_sub(&connection->commons->large_bytes, change);
        return false;
    }
    connection->large_bytes = large;
    return true;
}

static int await(const struct connection *connection, short event, bool idle, struct error *err)
{
    int timeout_ms = idle ? -1 : STALL_SECONDS * 1000;
    if (connection->deadline != NEVER)
        timeout_ms = (int)((connection->deadline - monotonic_micros()) / 1000);
    const bool late = connection->deadline != NEVER && timeout_ms <= 0;
    if (late || poll(&(struct pollfd){.fd = connection->fd, .events = event}, 1, timeout_ms) == 0)
        return error_set(err, -ETIMEDOUT, "the client stalled in the middle of a call");
    return 0;
}

static ssize_t try_receive(const struct connection *connection, uint8_t *room, size_t len)
{
    const ssize_t got = recv(connection->fd, room, len, MSG_DONTWAIT);
    return got < 0 ? -errno : got;
}

/* Polling fails when the client is slow, or needs this very core. Each failure doubles the pause before the
 * next try. Yielding instead would cost a whole time slice on a busy machine. */
static ssize_t poll_briefly(struct connection *connection, uint8_t *room, size_t len)
{
    if (connection->calls_unpolled++ < connection->poll_pause ||
        atomic_exchange(&connection->commons->polling, true))
        return -EAGAIN;
    const int64_t until = monotonic_micros() + POLL_MICROS;
    ssize_t got;
    do
        got = try_receive(connection, room, len);
    while (got == -EAGAIN && monotonic_micros() < until);
    atomic_store(&connection->commons->polling, false);
    connection->calls_unpolled = 0;
    connection->poll_pause = got == -EAGAIN ? MIN(2 * connection->poll_pause + 1, POLL_PAUSE_MAX) : 0;
    return got;
}

/* Adds at least one byte to `in`. ECONNRESET when the client has left. */
static int receive(struct connection *connection, struct error *err)
{
    struct buffer *in = &connection->in;
    const bool idle = in->len == 0;
    const size_t len = MIN(MAX(in->len, READ_BYTES), OWN_BYTES);
    uint8_t *room = buffer_room(in, len);
    if (!room)
        return error_no_memory(err);

    ssize_t got = idle ? poll_briefly(connection, room, len) : -EAGAIN;
    while (got == -EAGAIN) {
        const int rc = await(connection, POLLIN, idle, err);
        if (rc < 0)
            return rc;
        got = try_receive(connection, room, len);
    }
    if (got <= 0)
        return error_set(err, -ECONNRESET, "the client has left");
    in->len += (size_t)got;
    return 0;
}

static int refuse_large(struct error *err, const char *what)
{
    return error_set(err, -ENOBUFS, "%s, because large calls hold all %zu MiB that they may: try again", what,
                     LARGE_BYTES_MAX / MIB);
}

/* Memory is taken as bytes arrive, never for a length that a client only claims. */
static int fill(struct wire_source *source, struct slice *bytes, size_t wanted, struct error *err)
{
    struct connection *connection = CONTAINER_OF(source, struct connection, source);
    if (connection->start > 0)
        buffer_consume(&connection->in, connection->start);
    connection->start = 0;

    int rc = 0;
    while (rc == 0 && connection->in.len < wanted)
        rc = hold(connection, connection->in.len) ? receive(connection, err)
                                                  : refuse_large(err, "the call was not run");
    *bytes = buffer_slice(&connection->in);
    return rc;
}

static int read_call(struct connection *connection, size_t limit, struct message *message, struct error *err)
{
    struct wire_reader reader = {
        .bytes = slice_tail(buffer_slice(&connection->in), connection->start),
        .limit = limit,
        .source = &connection->source,
        .err = err,
    };
    const int rc = message_read(&reader, message);
    connection->start += reader.at;
    return rc;
}

static int send_reply(struct connection *connection, struct error *err)
{
    struct slice rest = buffer_slice(&connection->out);
    int rc = buffer_check(&connection->out, err);
    while (rc == 0 && rest.len > 0) {
        const ssize_t sent = send(connection->fd, rest.data, rest.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0)
            rest = slice_tail(rest, (size_t)sent);
        else if (errno == EAGAIN)
            rc = await(connection, POLLOUT, false, err);
        else
            rc = error_set(err, -ECONNRESET, "the client has left");
    }
    return rc;
}

/* Gives back the memory of a large call that has been run. */
static void shrink_input(struct connection *connection)
{
    if (connection->in.capacity <= OWN_BYTES)
        return;
    struct buffer rest = {0};
    buffer_add(&rest, slice_tail(buffer_slice(&connection->in), connection->start));
    buffer_free(&connection->in);
    connection->in = rest;
    connection->start = 0;
}

static void release(struct connection *connection)
{
    buffer_free(&connection->in);
    buffer_free(&connection->out);
    hold(connection, 0);
}

static struct connection connection_on(int fd, struct connection_commons *commons)
{
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on); /* finds a machine that went away */
    return (struct connection){.source = {fill}, .fd = fd, .commons = commons, .deadline = NEVER};
}

static void set_farewell_deadline(struct connection *connection)
{
    connection->deadline =
        MIN(connection->deadline, monotonic_micros() + FAREWELL_SECONDS * MICROS_PER_SECOND);
}

/* Tells the client why the connection ends. Closing a socket with unread bytes would reset it and lose that
 * reply, so the rest of the call is read and dropped. */
static void bid_farewell(struct connection *connection, struct client *client, const struct message *message)
{
    release(connection);
    if (!message->answerable) {
        error_log_add(client->errors, "thrift", client->call.error.message);
        return;
    }
    struct error ignored;
    set_farewell_deadline(connection);
    service_refuse(client, &message->envelope, &connection->out);
    if (send_reply(connection, &ignored) < 0)
        return;
    shutdown(connection->fd, SHUT_WR);
    while (await(connection, POLLIN, false, &ignored) == 0 &&
           recv(connection->fd, NULL, REQUEST_BYTES_MAX, MSG_DONTWAIT | MSG_TRUNC) > 0)
        continue;
}

static int answer(struct connection *connection, struct client *client, const struct message *message)
{
    struct error *err = &client->call.error;
    service_answer(client, message, &connection->out);
    shrink_input(connection);
    if (!hold(connection, connection->out.len))
        return refuse_large(err, "the call was run but its reply is dropped");
    const int rc = send_reply(connection, err);
    if (connection->out.capacity > OWN_BYTES)
        buffer_free(&connection->out);
    hold(connection, 0);
    return rc;
}

void connection_serve(int fd, struct client *client, struct connection_commons *commons)
{
    struct connection connection = connection_on(fd, commons);
    struct message message;
    int rc;
    do {
        rc = read_call(&connection, REQUEST_BYTES_MAX, &message, &client->call.error);
        if (rc == 0)
            rc = answer(&connection, client, &message);
    } while (rc == 0);

    if (rc == -ETIMEDOUT)
        message.answerable = false; /* half a reply may be out already */
    if (rc != -ECONNRESET)
        bid_farewell(&connection, client, &message);
    release(&connection);
}

void connection_refuse(int fd, struct client *client, struct connection_commons *commons)
{
    struct connection connection = connection_on(fd, commons);
    struct message message;
    struct error ignored;
    set_farewell_deadline(&connection);
    /* Whether the call is sound makes no difference: only its envelope is needed. */
    const int rc UNUSED = read_call(&connection, READ_BYTES, &message, &ignored);
    bid_farewell(&connection, client, &message);
    release(&connection);
}
