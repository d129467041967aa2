#include "engine/hbase/locate/zookeeper.h"

#include <stdio.h>

#define THREADED
#define buffer zookeeper_buffer /* ZooKeeper's header has a struct buffer too. */
#include <zookeeper/zookeeper.h>
#undef buffer

#define SESSION_MS 6000
#define ANSWER_MS 3000

struct znode_read {
    pthread_mutex_t mutex; /* Guards the fields below. */
    pthread_cond_t changed;
    bool answered;
    int result;
    struct buffer *value;
};

static void on_answer(int result, const char *value, int len, UNUSED const struct Stat *stat,
                      const void *context)
{
    struct znode_read *question = (struct znode_read *)context;
    pthread_mutex_lock(&question->mutex);
    question->answered = true;
    question->result = result;
    if (result == ZOK && len > 0)
        buffer_add(question->value, slice_at(value, (size_t)len));
    pthread_cond_signal(&question->changed);
    pthread_mutex_unlock(&question->mutex);
}

static void drop_log_line(UNUSED const char *line)
{
}

static int await_answer(struct rpc_context *rpc, struct znode_read *question, int *result)
{
    const int64_t until = steady_ms() + ANSWER_MS;
    int rc = 0;
    pthread_mutex_lock(&question->mutex);
    while (!question->answered && steady_ms() < until && (rc = rpc_check(rpc)) == 0)
        condition_wait_ms(&question->changed, &question->mutex, CANCEL_POLL_MS);
    *result = question->answered ? question->result : ZOPERATIONTIMEOUT;
    pthread_mutex_unlock(&question->mutex);
    return rc;
}

int zookeeper_read(struct rpc_context *rpc, const struct server_address *server, const char *path,
                   struct buffer *value)
{
    char address[sizeof server->host + 8];
    (void)snprintf(address, sizeof address, "%s:%u", server->host, server->port);
    zhandle_t *session = zookeeper_init2(address, NULL, SESSION_MS, NULL, NULL, 0, drop_log_line);
    if (!session)
        return errno == ENOMEM ? error_no_memory(rpc->err)
                               : error_set(rpc->err, RETRY_ELSEWHERE, "%s: there is no such host", address);
    struct znode_read question = {
        .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .value = value};
    int result = zoo_aget(session, path, 0, on_answer, &question);
    const int rc = result == ZOK ? await_answer(rpc, &question, &result) : 0;
    zookeeper_close(session); /* When this returns, on_answer has run. */
    pthread_cond_destroy(&question.changed);
    pthread_mutex_destroy(&question.mutex);

    if (rc < 0)
        return rc;
    if (result == ZOK)
        return buffer_check(value, rpc->err);
    if (result == ZNONODE)
        return error_set(rpc->err, -ENOENT, "ZooKeeper at %s has no %s", address, path);
    if (result == ZBADARGUMENTS || result == ZNOAUTH)
        return error_set(rpc->err, -EINVAL, "cannot read the znode %s: %s", path, zerror(result));
    return error_set(rpc->err, RETRY_ELSEWHERE, "no ZooKeeper answers at %s (%s)", address, zerror(result));
}
