/* The Thrift codec. Whatever the bytes, a message reads the same whole and byte by byte, its arguments decode
 * or are refused, and a reply to it reads back. */
#include "tests/fuzz/fuzz.h"
#include "tools/servers/thrift/message.h"
#include "tools/servers/thrift/methods.h"

#define LIMIT_BYTES MIB

/* Gives no byte more than is asked for, in memory that moves each time. */
struct drip {
    struct wire_source source;
    struct slice all;
    uint8_t *copy;
};

static int drip_fill(struct wire_source *source, struct slice *bytes, size_t wanted, struct error *err)
{
    struct drip *drip = CONTAINER_OF(source, struct drip, source);
    if (wanted > drip->all.len)
        return error_set(err, -EBADMSG, "no more");
    free(drip->copy);
    drip->copy = malloc(wanted);
    REQUIRE(drip->copy);
    *bytes = slice_at(memcpy(drip->copy, drip->all.data, wanted), wanted);
    return 0;
}

static void check_dripped(struct slice input, int whole_rc, const struct message *whole)
{
    struct error err;
    struct message message;
    struct drip drip = {.source = {drip_fill}, .all = input};
    struct wire_reader reader = {.limit = LIMIT_BYTES, .source = &drip.source, .err = &err};
    REQUIRE(message_read(&reader, &message) == whole_rc && message.answerable == whole->answerable);
    if (whole_rc == 0)
        REQUIRE(slice_equal(message.body, whole->body) && reader.at == reader.bytes.len);
    free(drip.copy);
}

static void check_reply(const struct envelope *envelope, const struct thrift_arguments *args)
{
    const struct slice *columns = args->columns.items;
    struct buffer out = {0};
    struct wire_writer writer = message_begin(envelope, MESSAGE_REPLY, &out);
    wire_bytes_field(&writer, 1, args->table);
    wire_bytes_field(&writer, 2, args->row);
    wire_i64_field(&writer, 4, args->timestamp);
    struct wire_collection list = wire_begin_collection(&writer, 3, WIRE_LIST, WIRE_BYTES);
    for (; list.count < args->columns.count; list.count++)
        wire_write_bytes(&writer, columns[list.count]);
    wire_end_collection(&writer, &list);
    message_end(envelope, &writer);

    struct error err;
    struct message reply;
    struct thrift_arguments again;
    struct arena arena = {0};
    struct wire_reader reader = {.bytes = buffer_slice(&out), .limit = SIZE_MAX, .err = &err};
    REQUIRE(message_read(&reader, &reply) == 0 && reader.at == out.len);
    REQUIRE(reply.envelope.framed == envelope->framed && reply.envelope.sequence == envelope->sequence);
    REQUIRE(thrift_method_decode(thrift_method_find("getRowWithColumnsTs"), reply.body, envelope->compact,
                                 &again, &arena, &err) == 0);
    REQUIRE(slice_equal(again.row, args->row) && again.timestamp == args->timestamp &&
            again.columns.count == list.count);
    for (size_t i = 0; i < list.count; i++)
        REQUIRE(slice_equal(((const struct slice *)again.columns.items)[i], columns[i]));
    arena_free(&arena);
    buffer_free(&out);
}

static void check_arguments(const struct message *message, const char *name)
{
    const struct thrift_method *method = thrift_method_find(name);
    if (!method)
        return;
    struct error err;
    struct thrift_arguments args;
    struct arena arena = {0};
    const int rc =
        thrift_method_decode(method, message->body, message->envelope.compact, &args, &arena, &err);
    REQUIRE(rc == 0 || rc == -EINVAL);
    if (rc == 0)
        check_reply(&message->envelope, &args);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Between them these have every shape, and the fuzzer need not guess their names. */
    static const char *const methods[] = {
        "append",        "checkAndPut",  "createTable",        "getRowsWithColumnsTs",
        "incrementRows", "mutateRowsTs", "scannerOpenWithScan"};
    struct error err;
    struct message message;
    struct wire_reader reader = {.bytes = slice_at(data, size), .limit = LIMIT_BYTES, .err = &err};
    const int rc = message_read(&reader, &message);
    check_dripped(slice_at(data, size), rc, &message);
    if (rc < 0)
        return 0;
    check_arguments(&message, message.envelope.name);
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        check_arguments(&message, methods[i]);
    return 0;
}
