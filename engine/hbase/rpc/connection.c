#include "engine/hbase/rpc/connection.h"

#include <assert.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

#include "engine/hbase/rpc/channel.h"

#define PATIENCE_MAX_MS 600000
#define COPIED_FRAME_MAX (32 * KIB)

struct connection {
    struct server server;
    enum service service;
    atomic_uint references;
    atomic_bool broken;
    struct connection *next; /* under the cluster's mutex */

    pthread_mutex_t mutex; /* guards all below, but for the channel's descriptor */
    pthread_cond_t progress;
    struct channel channel;
    struct buffer request;
    struct arena headers;
    struct exchange *waiting;
    uint32_t last_id;
    bool has_reader;
    int64_t heard_at; /* by steady_ms; 0 if never */
    int64_t pinged_at;
    struct error failure;
};

static void connection_unref(struct connection *connection)
{
    if (atomic_fetch_sub(&connection->references, 1) > 1)
        return;
    channel_close(&connection->channel);
    buffer_free(&connection->request);
    arena_free(&connection->headers);
    pthread_cond_destroy(&connection->progress);
    pthread_mutex_destroy(&connection->mutex);
    free(connection);
}

/* While a store is being opened, what no waiting mends is final. Later all is waited out, an expired ticket
 * included, since a write that gave up would be lost unseen. */
static int trouble(struct job *job, const struct server *server, int rc, bool heard)
{
    const bool opening = !job->client->opened;
    if (opening && !heard && (rc == -ECONNRESET || rc == -EPIPE))
        rc = error_set(
            job->err, -EPROTO, "it closed the connection at once; %s%s",
            job->client->tls ? "does it use TLS, and does it want cert= and key=?"
                             : "if it demands TLS, give the option tls",
            job->client->config->registry ? " (and an old HBase is found only by hbase://ZOOKEEPER)" : "");
    error_prefix(job->err, "%s:%u", server->host, server->port);
    const bool final = rc == -EINTR || rc == -ENOMEM || rc == -EBADMSG ||
                       (rc == -ETIMEDOUT && steady_ms() >= job->deadline) ||
                       (opening && (rc == -EPROTO || rc == -ENOKEY || rc == -EACCES));
    return final ? rc : SETBACK_MOVED;
}

/* ---- The pool ---- */

/* Returns a reference or NULL, and drops the connections that broke. */
static struct connection *find_locked(struct rpc_client *client, const struct server *server,
                                      enum service service)
{
    for (struct connection **link = &client->connections; *link;) {
        struct connection *connection = *link;
        if (connection->broken) {
            *link = connection->next;
            connection_unref(connection);
        } else if (connection->service == service && server_equal(&connection->server, server)) {
            connection->references++;
            return connection;
        } else {
            link = &connection->next;
        }
    }
    return NULL;
}

static struct connection *find(struct rpc_client *client, const struct server *server, enum service service)
{
    pthread_mutex_lock(&client->mutex);
    struct connection *connection = find_locked(client, server, service);
    pthread_mutex_unlock(&client->mutex);
    return connection;
}

/* Nobody waits for another's dial, which may be stuck. Of two that succeed, the first is kept. */
static int connection_get(struct job *job, const struct server *server, enum service service,
                          struct connection **out)
{
    struct rpc_client *client = job->client;
    *out = find(client, server, service);
    if (*out)
        return 0;
    struct connection *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return error_no_memory(job->err);
    *fresh = (struct connection){.server = *server,
                                 .service = service,
                                 .references = 1,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .progress = PTHREAD_COND_INITIALIZER};
    const int rc = channel_open(&fresh->channel, job, server, service);
    if (rc < 0) {
        connection_unref(fresh);
        return trouble(job, server, rc, false);
    }
    pthread_mutex_lock(&client->mutex);
    struct connection *earlier = find_locked(client, server, service);
    if (!earlier) {
        fresh->references++;
        LL_PREPEND(client->connections, fresh);
    }
    pthread_mutex_unlock(&client->mutex);
    if (earlier)
        connection_unref(fresh);
    *out = earlier ? earlier : fresh;
    return 0;
}

void connections_close(struct rpc_client *client)
{
    while (client->connections) {
        struct connection *connection = client->connections;
        client->connections = connection->next;
        connection_unref(connection);
    }
}

/* ---- Moving bytes. All of these run under the connection's mutex. ---- */

static void fail(struct connection *connection, const struct error *cause)
{
    if (connection->broken)
        return;
    connection->failure = *cause;
    connection->broken = true;
    shutdown(connection->channel.fd, SHUT_RDWR);
    pthread_cond_broadcast(&connection->progress);
}

static void deliver(struct connection *connection, struct exchange *exchange, struct slice framed)
{
    struct buffer *inbox = &connection->channel.inbox;
    if (framed.len == inbox->len && framed.len > COPIED_FRAME_MAX) {
        const struct buffer spare = exchange->frame;
        exchange->frame = *inbox;
        *inbox = spare;
        buffer_clear(inbox);
    } else {
        buffer_set(&exchange->frame, framed);
    }
    exchange->answered = true;
}

static int dispatch(struct connection *connection, struct job *job, struct slice frame, struct error *err)
{
    const struct slice framed = slice_at(frame.data - FRAME_PREFIX_BYTES, frame.len + FRAME_PREFIX_BYTES);
    Pb__ReplyHeader *header;
    arena_reset(&connection->headers);
    const int rc = wire_reply_header(&frame, &connection->headers, &header, err);
    if (rc < 0)
        return rc;
    if (header->id == CONNECTION_CALL_ID && header->exception)
        return job_exception(&(struct job){.client = job->client, .err = err}, header->exception);
    struct exchange *exchange;
    DL_SEARCH_SCALAR(connection->waiting, exchange, id, header->id);
    if (exchange && !exchange->answered)
        deliver(connection, exchange, framed);
    return 0;
}

static void receive(struct connection *connection, struct job *job)
{
    struct error err;
    struct buffer *inbox = &connection->channel.inbox;
    const size_t before = inbox->len;
    int rc = channel_receive(&connection->channel, &err);
    if (inbox->len > before)
        connection->heard_at = steady_ms();
    struct slice rest = buffer_slice(inbox);
    struct slice frame;
    while (rc == 0 && wire_take_framed(&rest, &frame))
        rc = dispatch(connection, job, frame, &err);
    if (rc < 0)
        fail(connection, &err);
    else if (rest.len < inbox->len)
        buffer_consume(inbox, inbox->len - rest.len);
}

static void flush(struct connection *connection, struct job *job)
{
    struct error err;
    if (connection->broken || channel_flush(&connection->channel, &err) == 0)
        return;
    receive(connection, job); /* the server may have said why it hung up */
    fail(connection, &err);
}

static bool poll_unlocked(struct connection *connection, short events)
{
    struct pollfd watched = {.fd = connection->channel.fd, .events = events};
    pthread_mutex_unlock(&connection->mutex);
    const bool ready = poll(&watched, 1, CANCEL_POLL_MS) > 0;
    pthread_mutex_lock(&connection->mutex);
    return ready && !connection->broken;
}

static void read_for_all(struct connection *connection, struct job *job)
{
    connection->has_reader = true;
    if (poll_unlocked(connection, POLLIN))
        receive(connection, job);
    flush(connection, job);
    connection->has_reader = false;
    pthread_cond_broadcast(&connection->progress);
}

static uint32_t send_request(struct connection *connection, struct job *job, const struct request *request)
{
    struct error err;
    connection->last_id = (connection->last_id + 1) & INT32_MAX;
    buffer_clear(&connection->request);
    wire_add_request(&connection->request, connection->last_id, (uint32_t)job->patience_ms, request);
    if (buffer_check(&connection->request, &err) < 0 ||
        channel_queue(&connection->channel, buffer_slice(&connection->request), &err) < 0 ||
        channel_queue(&connection->channel, request->cells, &err) < 0)
        fail(connection, &err);
    flush(connection, job);
    job->client->calls++;
    return connection->last_id;
}

/* Any server answers this at once, if only to say that it has no such region. */
static void ping(struct connection *connection, struct job *job)
{
    Pb__RegionName name = wire_region_name(slice_of(META_REGION));
    Pb__Get get = {MESSAGE(get), .row = wire_bytes(slice_of(META_TABLE)), .versions = 1};
    const Pb__GetRequest message = {MESSAGE(get_request), .region = &name, .get = &get};
    connection->pinged_at = steady_ms();
    send_request(connection, job, &(struct request){SERVICE_CLIENT, "Get", .message = &message.base});
}

/* Whether a wait that began at `since` goes on. The first slice is never cut short, so that a cancelled write
 * nearly always learns its outcome. */
static int keep_waiting(struct connection *connection, struct job *job, int64_t since)
{
    const int64_t waited_ms = steady_ms() - since;
    if (connection->broken) {
        *job->err = connection->failure;
        return connection->failure.code;
    }
    const bool silent = connection->heard_at <= since;
    const bool can_ping = connection->service == SERVICE_CLIENT && channel_is_flushed(&connection->channel);
    if (silent && can_ping && waited_ms >= job->patience_ms / 2 && connection->pinged_at <= since)
        ping(connection, job);
    if (waited_ms < job->patience_ms)
        return waited_ms < CANCEL_POLL_MS ? 0 : job_check(job);
    error_describe(job->err, SETBACK_MOVED, REASON_NONE, "no answer in %d s", (int)(waited_ms / 1000));
    if (silent)
        fail(connection, job->err);
    /* A server that may be only slow gets longer the next time. One that is stuck does not, or we would go on
     * waiting for it long after its regions have moved. */
    if (!silent || !can_ping)
        job->patience_ms = MIN(2 * job->patience_ms, PATIENCE_MAX_MS);
    return SETBACK_MOVED;
}

/* ---- Exchanges ---- */

static void exchange_close(struct exchange *exchange)
{
    struct connection *connection = exchange->connection;
    if (!connection)
        return;
    pthread_mutex_lock(&connection->mutex);
    DL_DELETE(connection->waiting, exchange);
    pthread_mutex_unlock(&connection->mutex);
    connection_unref(connection);
    exchange->connection = NULL;
}

/* Ends a wait that failed, and releases the mutex. */
static int give_up(struct connection *connection, struct job *job, int rc)
{
    const bool heard = connection->heard_at != 0;
    pthread_mutex_unlock(&connection->mutex);
    job->in_doubt = true;
    return trouble(job, &connection->server, rc, heard);
}

int exchange_begin(struct exchange *exchange, struct job *job, const struct server *server,
                   const struct request *request)
{
    struct connection *connection;
    int rc = job_check(job);
    if (rc == 0)
        rc = connection_get(job, server, request->service, &connection);
    if (rc != 0)
        return rc;
    *exchange = (struct exchange){
        .connection = connection, .reply_type = request->reply_type, .frame = exchange->frame};
    const int64_t since = steady_ms();
    pthread_mutex_lock(&connection->mutex);
    exchange->id = send_request(connection, job, request);
    DL_APPEND(connection->waiting, exchange);
    while (!channel_is_flushed(&connection->channel) && (rc = keep_waiting(connection, job, since)) == 0)
        if (poll_unlocked(connection, POLLOUT))
            flush(connection, job);
    if (rc == 0) {
        pthread_mutex_unlock(&connection->mutex);
        return 0;
    }
    rc = give_up(connection, job, rc);
    exchange_close(exchange);
    return rc;
}

int exchange_finish(struct exchange *exchange, struct job *job, struct arena *arena, struct reply *reply)
{
    struct connection *connection = exchange->connection;
    assert(connection);
    const int64_t since = steady_ms();
    int rc = 0;
    pthread_mutex_lock(&connection->mutex);
    while (!exchange->answered && (rc = keep_waiting(connection, job, since)) == 0) {
        if (connection->has_reader)
            condition_wait_ms(&connection->progress, &connection->mutex, CANCEL_POLL_MS);
        else
            read_for_all(connection, job);
    }
    if (rc < 0)
        rc = give_up(connection, job, rc);
    else
        pthread_mutex_unlock(&connection->mutex);
    if (rc != -EINTR && rc != -ETIMEDOUT)
        exchange_close(exchange);
    if (rc < 0)
        return rc;

    job->client->received_bytes += exchange->frame.len;
    rc = buffer_check(&exchange->frame, job->err);
    if (rc == 0)
        rc = wire_reply(slice_tail(buffer_slice(&exchange->frame), FRAME_PREFIX_BYTES), exchange->reply_type,
                        arena, reply, job->err);
    job->in_doubt |= rc < 0;
    return rc == 0 && reply->exception ? job_exception(job, reply->exception) : rc;
}

void exchange_drop(struct exchange *exchange)
{
    exchange_close(exchange);
    buffer_free(&exchange->frame);
}

void server_notify(struct rpc_client *client, const struct server *server, const struct request *request)
{
    struct connection *connection = find(client, server, request->service);
    if (!connection)
        return;
    pthread_mutex_lock(&connection->mutex);
    send_request(connection, &(struct job){.client = cluster}, request);
    pthread_mutex_unlock(&connection->mutex);
    connection_unref(connection);
}

int server_call(struct job *job, const struct server *server, const struct request *request,
                struct arena *arena, struct reply *reply)
{
    struct exchange exchange = {0};
    int rc = arena_check(arena, job->err); /* the request was built in it */
    if (rc == 0)
        rc = exchange_begin(&exchange, job, server, request);
    if (rc == 0)
        rc = exchange_finish(&exchange, job, arena, reply);
    if (rc == 0) {
        reply->cells = arena_copy(arena, reply->cells);
        rc = arena_check(arena, job->err);
        job->in_doubt |= rc < 0;
    }
    exchange_drop(&exchange);
    return rc;
}
