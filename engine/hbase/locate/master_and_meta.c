#include "engine/hbase/locate/master_and_meta.h"

#include "engine/hbase/locate/zookeeper.h"
#include "engine/hbase/rpc/connection.h"

#define REGISTRY_PATIENCE_MS 3000

int server_of_name(const Pb__ServerName *name, struct server *out, struct error *err)
{
    if (!name)
        return error_set(err, SETBACK_MOVED, "the cluster has no active master, or hbase:meta is not served");
    if (!server_from(wire_slice(name->host), name->port, out))
        return error_set(err, -EBADMSG, "the cluster sent a damaged server name");
    return 0;
}

static int ask_zookeeper(struct job *job, const struct server *seed, enum landmark landmark,
                         struct arena *arena, struct server *out)
{
    struct buffer path = {0};
    struct buffer value = {0};
    void *message = NULL;
    buffer_printf(&path, "%s/%s", job->cluster->config.znode,
                  landmark == LANDMARK_MASTER ? "master" : "meta-region-server");
    int rc = buffer_check(&path, job->err);
    if (rc == 0)
        rc = zookeeper_read(job, seed, buffer_text(&path), &value);
    if (rc == -ENOENT) {
        error_prefix(job->err, "HBase is not running, or its znode is another");
        rc = SETBACK_MOVED;
    }
    if (rc == 0)
        rc = wire_unpack_stored(TYPE_OF(server_reply), buffer_slice(&value), arena, &message, job->err);
    buffer_free(&path);
    buffer_free(&value);
    return rc != 0 ? rc : server_of_name(((Pb__ServerReply *)message)->server, out, job->err);
}

static int ask_registry(struct job *job, const struct server *seed, enum landmark landmark,
                        struct arena *arena, struct server *out)
{
    const bool master = landmark == LANDMARK_MASTER;
    const Pb__Empty nothing = {MESSAGE(empty)};
    const struct request request = {.service = SERVICE_REGISTRY,
                                    .method = master ? "GetActiveMaster" : "GetMetaRegionLocations",
                                    .message = &nothing.base,
                                    .reply_type = master ? TYPE_OF(server_reply) : TYPE_OF(locations)};
    struct job brief = *job;
    brief.patience_ms = REGISTRY_PATIENCE_MS;
    struct reply reply;
    const int rc = server_call(&brief, seed, &request, arena, &reply);
    if (rc < 0)
        return rc;
    if (master)
        return server_of_name(((Pb__ServerReply *)reply.message)->server, out, job->err);
    const Pb__Locations *replicas = reply.message;
    const Pb__ServerName *primary = NULL;
    for (size_t i = 0; i < replicas->n_locations; i++)
        if (replicas->locations[i]->region->replica == 0)
            primary = replicas->locations[i]->server;
    return server_of_name(primary, out, job->err);
}

static int ask_seeds(struct job *job, enum landmark landmark, struct server *out)
{
    struct cluster *cluster = job->cluster;
    const struct config *config = &cluster->config;
    const size_t first = cluster->roles.seed;
    struct arena arena = {0};
    int rc = SETBACK_MOVED;
    for (size_t i = 0; is_setback(rc) && i < config->seed_count; i++) {
        const size_t seed = (first + i) % config->seed_count;
        rc = (config->registry ? ask_registry : ask_zookeeper)(job, &config->seeds[seed], landmark, &arena,
                                                               out);
        if (rc == 0)
            cluster->roles.seed = seed;
    }
    arena_free(&arena);
    return rc;
}

static void remember(struct cluster *cluster, enum landmark landmark, const struct server *server)
{
    pthread_mutex_lock(&cluster->roles.mutex);
    cluster->roles.servers[landmark] = *server;
    pthread_mutex_unlock(&cluster->roles.mutex);
}

void landmark_forget(struct cluster *cluster, enum landmark landmark)
{
    remember(cluster, landmark, &(struct server){0});
}

int landmark_find(struct job *job, enum landmark landmark, struct server *out)
{
    struct cluster *cluster = job->cluster;
    pthread_mutex_lock(&cluster->roles.mutex);
    *out = cluster->roles.servers[landmark];
    pthread_mutex_unlock(&cluster->roles.mutex);
    if (out->port != 0)
        return 0;
    const int rc = ask_seeds(job, landmark, out);
    if (rc == 0)
        remember(cluster, landmark, out);
    return rc;
}

int landmark_call(struct job *job, enum landmark landmark, const struct request *request, struct arena *arena,
                  struct reply *reply)
{
    int rc;
    do {
        struct server server;
        rc = landmark_find(job, landmark, &server);
        if (rc == 0)
            rc = server_call(job, &server, request, arena, reply);
        if (rc == SETBACK_MOVED)
            landmark_forget(job->cluster, landmark);
    } while (job_retries(job, &rc));
    return rc;
}

int master_call(struct job *job, const char *method, const ProtobufCMessage *message,
                const ProtobufCMessageDescriptor *reply_type, struct arena *arena, void *reply)
{
    const Pb__Empty nothing = {MESSAGE(empty)};
    const struct request request = {SERVICE_MASTER, method, message ? message : &nothing.base,
                                    .reply_type = reply_type};
    struct reply answer;
    const int rc = landmark_call(job, LANDMARK_MASTER, &request, arena, &answer);
    if (rc == 0 && reply)
        memcpy(reply, &answer.message, sizeof answer.message);
    return rc;
}
