/* One thread accepts, and each connection has a thread of its own, since any call to a store may block. */
#include "tools/servers/thrift/server.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "engine/base/system/descriptors.h"
#include "tools/servers/common/scan_registry.h"
#include "tools/servers/thrift/connection.h"

#define CONNECTIONS_MAX 512
#define REFUSALS_MAX 32 /* connections that are being told why they are not served */
#define UPKEEP_MS 10000
#define BACK_OFF_MS 100

struct worker {
    struct thrift_server *server;
    pthread_t thread;
    int fd;
    bool refused;
    atomic_bool finished;
    struct client client;
    struct worker *next;
};

struct thrift_server {
    struct port port;
    struct store *store;
    struct error_log *errors;
    struct scan_registry *scans;
    struct allowance allowance;
    atomic_bool polling;
    pthread_t thread;
    int wake; /* an eventfd: a worker has finished, or the server is stopping */
    atomic_bool stopping;

    /* The accepting thread's alone. */
    struct worker *workers;
    size_t served;
    size_t refused;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    if (worker->refused)
        connection_refuse(worker->fd, &worker->client, &worker->server->polling);
    else
        connection_serve(worker->fd, &worker->client, &worker->server->polling);
    scan_registry_forget_client(&worker->client);
    arena_free(&worker->client.arena);
    atomic_store(&worker->finished, true);
    eventfd_write(worker->server->wake, 1);
    return NULL;
}

static size_t *count_of_its_kind(const struct worker *worker)
{
    return worker->refused ? &worker->server->refused : &worker->server->served;
}

static void join_workers(struct thrift_server *server, bool all)
{
    for (struct worker **link = &server->workers; *link;) {
        struct worker *worker = *link;
        if (!all && !atomic_load(&worker->finished)) {
            link = &worker->next;
            continue;
        }
        *link = worker->next;
        pthread_join(worker->thread, NULL);
        close(worker->fd);
        --*count_of_its_kind(worker);
        peer_free(&worker->client.peer);
        free(worker);
    }
}

static int start_worker(struct worker *worker)
{
    struct thrift_server *server = worker->server;
    struct error *err = &worker->client.call.error;
    int rc = port_admit(&server->port, worker->fd, &worker->client.peer, &worker->client.call);
    const unsigned limit = descriptor_share(4, CONNECTIONS_MAX);
    if (rc == 0 && server->served >= limit)
        rc = error_set(err, -EMFILE, "all %u connections are in use", limit);
    worker->refused = rc < 0;
    if (worker->refused && server->refused == REFUSALS_MAX)
        return rc;

    rc = pthread_create(&worker->thread, NULL, work, worker);
    if (rc != 0)
        return error_system(err, -rc, "cannot start a thread for a connection");
    ++*count_of_its_kind(worker);
    LL_PREPEND(server->workers, worker);
    return 0;
}

static void accept_connection(struct thrift_server *server)
{
    const int fd = accept4(server->port.fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
            struct error err;
            error_system(&err, -errno, "cannot accept a connection");
            error_log_add(server->errors, "thrift", err.message);
            poll(NULL, 0, BACK_OFF_MS); /* it stays in the queue, and would wake us again at once */
        }
        return;
    }
    struct worker *worker = calloc(1, sizeof *worker);
    if (worker) {
        worker->server = server;
        worker->fd = fd;
        worker->client.store = server->store;
        worker->client.errors = server->errors;
        worker->client.scans = server->scans;
        worker->client.share.allowance = &server->allowance;
        if (start_worker(worker) == 0)
            return;
        error_log_add(server->errors, "thrift", worker->client.call.error.message);
        peer_free(&worker->client.peer);
    }
    free(worker);
    close(fd);
}

static void *accept_connections(void *argument)
{
    struct thrift_server *server = argument;
    while (!atomic_load(&server->stopping)) {
        struct pollfd events[] = {{.fd = server->port.fd, .events = POLLIN},
                                  {.fd = server->wake, .events = POLLIN}};
        poll(events, COUNT_OF(events), UPKEEP_MS);
        eventfd_t count;
        if (events[1].revents != 0 && eventfd_read(server->wake, &count) == 0)
            join_workers(server, false);
        if (events[0].revents != 0)
            accept_connection(server);
        scan_registry_expire(server->scans);
    }

    for (struct worker *worker = server->workers; worker; worker = worker->next) {
        atomic_store(&worker->client.call.cancelled, true);
        shutdown(worker->fd, SHUT_RDWR);
    }
    join_workers(server, true);
    return NULL;
}

static void free_server(struct thrift_server *server)
{
    if (server->wake >= 0)
        close(server->wake);
    close(server->port.fd);
    scan_registry_free(server->scans);
    allowance_destroy(&server->allowance);
    free(server);
}

static int start_accepting(struct thrift_server *server, struct error *err)
{
    server->wake = eventfd(0, EFD_CLOEXEC);
    if (server->wake < 0)
        return error_system(err, -errno, "cannot start the Thrift gateway");
    server->scans = scan_registry_new();
    if (!server->scans)
        return error_no_memory(err);
    const int failure = pthread_create(&server->thread, NULL, accept_connections, server);
    return failure == 0 ? 0 : error_system(err, -failure, "cannot start the Thrift gateway");
}

/* Left alone, malloc keeps as much for each thread as its largest call took, which undoes the allowance. */
static void limit_malloc_reserves(void)
{
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, MIB);
}

int thrift_start(const struct port_options *options, struct thrift_server **out, struct error *err)
{
    struct thrift_server *server = calloc(1, sizeof *server);
    if (!server)
        return error_no_memory(err);
    if (port_open(options, &server->port, err) < 0) {
        free(server);
        return error_prefix(err, "thrift");
    }
    server->store = options->store;
    server->errors = options->errors;
    allowance_init(&server->allowance);
    limit_malloc_reserves();
    const int rc = start_accepting(server, err);
    if (rc < 0)
        free_server(server);
    else
        *out = server;
    return rc;
}

void thrift_stop(struct thrift_server *server)
{
    if (!server)
        return;
    atomic_store(&server->stopping, true);
    eventfd_write(server->wake, 1);
    pthread_join(server->thread, NULL);
    free_server(server);
}
