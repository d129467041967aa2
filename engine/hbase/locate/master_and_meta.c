#include "engine/hbase/locate/master_and_meta.h"

#include "engine/hbase/locate/zookeeper.h"
#include "engine/hbase/rpc/connection.h"

#define REGISTRY_TIMEOUT_MS 3000

int server_of_name(const Pb__ServerName *name, struct server_address *out, struct error *err)
{
    if (!name)
        return error_set(err, RETRY_ELSEWHERE,
                         "the cluster has no active master, or hbase:meta is not served");
    if (!server_from(wire_slice(name->host), name->port, out))
        return error_set(err, -EBADMSG, "the cluster sent a damaged server name");
    return 0;
}

static int ask_zookeeper(struct rpc_context *rpc, const struct server_address *seed, enum server_role role,
                         struct arena *arena, struct server_address *out)
{
    struct buffer path = {0};
    struct buffer value = {0};
    void *message = NULL;
    buffer_printf(&path, "%s/%s", rpc->cluster->config.znode,
                  role == ROLE_MASTER ? "master" : "meta-region-server");
    int rc = buffer_check(&path, rpc->err);
    if (rc == 0)
        rc = zookeeper_read(rpc, seed, buffer_text(&path), &value);
    if (rc == -ENOENT) {
        error_prefix(rpc->err, "HBase is not running, or its znode is another");
        rc = RETRY_ELSEWHERE;
    }
    if (rc == 0)
        rc = wire_unpack_stored(TYPE_OF(server_reply), buffer_slice(&value), arena, &message, rpc->err);
    buffer_free(&path);
    buffer_free(&value);
    return rc != 0 ? rc : server_of_name(((Pb__ServerReply *)message)->server, out, rpc->err);
}

static int ask_registry(struct rpc_context *rpc, const struct server_address *seed, enum server_role role,
                        struct arena *arena, struct server_address *out)
{
    const bool master = role == ROLE_MASTER;
    const Pb__Empty nothing = {MESSAGE(empty)};
    const struct rpc_request request = {.service = SERVICE_REGISTRY,
                                        .method = master ? "GetActiveMaster" : "GetMetaRegionLocations",
                                        .message = &nothing.base,
                                        .reply_type = master ? TYPE_OF(server_reply) : TYPE_OF(locations)};
    struct rpc_context hurried = *rpc;
    hurried.reply_timeout_ms = REGISTRY_TIMEOUT_MS;
    struct rpc_reply reply;
    const int rc = server_call(&hurried, seed, &request, arena, &reply);
    if (rc < 0)
        return rc;
    if (master)
        return server_of_name(((Pb__ServerReply *)reply.message)->server, out, rpc->err);
    const Pb__Locations *replicas = reply.message;
    const Pb__ServerName *primary = NULL;
    for (size_t i = 0; i < replicas->n_locations; i++)
        if (replicas->locations[i]->region->replica == 0)
            primary = replicas->locations[i]->server;
    return server_of_name(primary, out, rpc->err);
}

static int ask_seeds(struct rpc_context *rpc, enum server_role role, struct server_address *out)
{
    struct cluster *cluster = rpc->cluster;
    const struct cluster_config *config = &cluster->config;
    const size_t first = cluster->roles.seed;
    struct arena arena = {0};
    int rc = RETRY_ELSEWHERE;
    for (size_t i = 0; is_retryable(rc) && i < config->seed_count; i++) {
        const size_t seed = (first + i) % config->seed_count;
        rc = (config->registry ? ask_registry : ask_zookeeper)(rpc, &config->seeds[seed], role, &arena, out);
        if (rc == 0)
            cluster->roles.seed = seed;
    }
    arena_free(&arena);
    return rc;
}

static void remember(struct cluster *cluster, enum server_role role, const struct server_address *server)
{
    pthread_mutex_lock(&cluster->roles.mutex);
    cluster->roles.servers[role] = *server;
    pthread_mutex_unlock(&cluster->roles.mutex);
}

void role_forget_server(struct cluster *cluster, enum server_role role)
{
    remember(cluster, role, &(struct server_address){0});
}

int role_find_server(struct rpc_context *rpc, enum server_role role, struct server_address *out)
{
    struct cluster *cluster = rpc->cluster;
    pthread_mutex_lock(&cluster->roles.mutex);
    *out = cluster->roles.servers[role];
    pthread_mutex_unlock(&cluster->roles.mutex);
    if (out->port != 0)
        return 0;
    const int rc = ask_seeds(rpc, role, out);
    if (rc == 0)
        remember(cluster, role, out);
    return rc;
}

int role_call(struct rpc_context *rpc, enum server_role role, const struct rpc_request *request,
              struct arena *arena, struct rpc_reply *reply)
{
    int rc;
    do {
        struct server_address server;
        rc = role_find_server(rpc, role, &server);
        if (rc == 0)
            rc = server_call(rpc, &server, request, arena, reply);
        if (rc == RETRY_ELSEWHERE)
            role_forget_server(rpc->cluster, role);
    } while (rpc_should_retry(rpc, &rc));
    return rc;
}

int master_call(struct rpc_context *rpc, const char *method, const ProtobufCMessage *message,
                const ProtobufCMessageDescriptor *reply_type, struct arena *arena, void *reply)
{
    const Pb__Empty nothing = {MESSAGE(empty)};
    const struct rpc_request request = {SERVICE_MASTER, method, message ? message : &nothing.base,
                                        .reply_type = reply_type};
    struct rpc_reply answer;
    const int rc = role_call(rpc, ROLE_MASTER, &request, arena, &answer);
    if (rc == 0 && reply)
        memcpy(reply, &answer.message, sizeof answer.message);
    return rc;
}
