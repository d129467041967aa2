#include "engine/hbase/locate/procedure.h"

#include "engine/hbase/locate/master_and_meta.h"

#define PAUSE_MS_MIN 10
#define PAUSE_MS_MAX 1000

enum procedure_state {
    PROCEDURE_NOT_FOUND,
    PROCEDURE_RUNNING,
};

struct nonce nonce_new(struct cluster *cluster)
{
    return (struct nonce){cluster->client_id | 1, ++cluster->serial};
}

int procedure_pause(struct rpc_context *rpc, int64_t began_at)
{
    const int64_t pause_ms = (steady_ms() - began_at) / 20;
    rpc_renew(rpc);
    return rpc_sleep(rpc, MIN(MAX(pause_ms, PAUSE_MS_MIN), PAUSE_MS_MAX));
}

/* Returns 1 while the procedure runs, 0 once it has succeeded, or an error. */
static int poll_procedure(struct rpc_context *rpc, const Pb__Number *id, struct arena *arena)
{
    const Pb__ProcedureResult *result;
    const int rc =
        master_call(rpc, "getProcedureResult", &id->base, TYPE_OF(procedure_result), arena, &result);
    if (rc < 0)
        return rc;
    if (result->state == PROCEDURE_NOT_FOUND)
        return error_because(rpc->err, -EIO, REASON_OUTCOME_UNKNOWN,
                             "the master no longer knows how it ended");
    if (!result->failure || !result->failure->exception)
        return result->state == PROCEDURE_RUNNING;
    const int failure = rpc_take_exception(rpc, result->failure->exception);
    return is_retryable(failure) ? rpc->err->code = -EIO : failure;
}

int procedure_run(struct rpc_context *rpc, const char *method, const ProtobufCMessage *order,
                  struct arena *arena)
{
    const int64_t began_at = steady_ms();
    const Pb__Number *id;
    int rc = master_call(rpc, method, order, TYPE_OF(number), arena, &id);
    if (rc < 0)
        return rc;
    struct arena polls = {0};
    do {
        arena_reset(&polls);
        rc = procedure_pause(rpc, began_at);
    } while (rc == 0 && (rc = poll_procedure(rpc, id, &polls)) > 0);
    arena_free(&polls);
    return rc == -EINTR || rc == -ETIMEDOUT ? error_prefix(rpc->err, "the cluster goes on with it") : rc;
}

int procedure_on(struct rpc_context *rpc, const char *method, struct slice subject, struct arena *arena)
{
    const struct nonce nonce = nonce_new(rpc->cluster);
    const Pb__Order order = {MESSAGE(order), .subject = wire_bytes(subject), .nonce_group = nonce.group,
                             .nonce = nonce.number};
    return procedure_run(rpc, method, &order.base, arena);
}

int procedure_with(struct rpc_context *rpc, const char *method, struct slice subject,
                   const struct slice *details, size_t count, struct arena *arena)
{
    const struct nonce nonce = nonce_new(rpc->cluster);
    const Pb__DetailedOrder order = {
        MESSAGE(detailed_order),    .subject = wire_bytes(subject),
        .n_details = count,         .details = ARENA_NEW(arena, ProtobufCBinaryData, count),
        .nonce_group = nonce.group, .nonce = nonce.number};
    if (!order.details)
        return error_no_memory(rpc->err);
    for (size_t i = 0; i < count; i++)
        order.details[i] = wire_bytes(details[i]);
    return procedure_run(rpc, method, &order.base, arena);
}
