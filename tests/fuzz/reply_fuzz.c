/* What a cluster's server sends. The first byte picks what was asked for, and the rest is the reply. */
#include "engine/hbase/locate/multi.h"
#include "engine/hbase/state/cluster.h"
#include "engine/hbase/write/write_tokens.h"
#include "tests/fuzz/fuzz.h"

#define ACTIONS 3

static bool lies_in(struct slice part, struct slice whole)
{
    return part.len == 0 || (part.data >= whole.data && part.data + part.len <= whole.data + whole.len);
}

static void read_cells(struct slice block, struct arena *arena, struct error *err)
{
    struct key_values parsed;
    const int rc = key_values_parse(block, arena, &parsed, err);
    const struct key_value *pairs = parsed.items;
    REQUIRE(rc == 0 || rc == -EBADMSG);
    for (size_t i = 0; rc == 0 && i < parsed.count; i++) {
        const struct cell *cell = &pairs[i].cell;
        REQUIRE(lies_in(pairs[i].row, block) && lies_in(cell->family, block) &&
                lies_in(cell->qualifier, block) && lies_in(cell->value, block) &&
                lies_in(pairs[i].tokens, block));
        REQUIRE(cell->timestamp >= 0 && cell->timestamp < NEVER);
        const struct slice tokens = write_tokens_extend(pairs[i].tokens, 0, 1, arena);
        REQUIRE(tokens.len <= WRITE_TOKENS_BYTES_MAX && write_tokens_contain(tokens, 1));
    }
}

static void read_multi(struct rpc_context *rpc, const struct rpc_reply *reply, struct arena *arena)
{
    struct multi *multi = multi_new(ACTIONS, arena);
    struct action_result results[ACTIONS] = {0};
    for (size_t i = 0; i < ACTIONS; i++)
        multi_add_mutation(multi, MUTATION_PUT, slice_of("row"), 1);
    const int rc = multi_outcome(rpc, multi, reply, results);
    for (size_t i = 0; i < ACTIONS; i++) {
        REQUIRE(rc < 0 || results[i].done);
        REQUIRE(lies_in(results[i].cells, reply->cells));
        read_cells(results[i].cells, arena, rpc->err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        TYPE_OF(multi_reply),  TYPE_OF(scan_reply), TYPE_OF(status_reply),     TYPE_OF(table_schemas),
        TYPE_OF(server_reply), TYPE_OF(locations),  TYPE_OF(procedure_result), TYPE_OF(region_info),
    };
    if (size == 0)
        return 0;
    const ProtobufCMessageDescriptor *type = types[data[0] % COUNT_OF(types)];
    const struct slice bytes = slice_at(data + 1, size - 1);
    struct arena arena = {0};
    struct error err;
    struct rpc_context rpc = {.err = &err};
    struct rpc_reply reply;
    void *stored;

    int rc = frame_parse_reply(bytes, type, &arena, &reply, &err);
    REQUIRE(rc == 0 || rc == -EBADMSG);
    if (rc == 0 && reply.exception)
        REQUIRE(rpc_take_exception(&rpc, reply.exception) < 0 && !strchr(err.message, '\n'));
    else if (rc == 0 && type == TYPE_OF(multi_reply))
        read_multi(&rpc, &reply, &arena);
    read_cells(bytes, &arena, &err);
    rc = wire_unpack_stored(type, bytes, &arena, &stored, &err);
    REQUIRE(rc == 0 || rc == -EBADMSG);
    arena_free(&arena);
    return 0;
}
