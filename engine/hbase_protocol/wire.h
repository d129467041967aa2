/* HBase's RPC as bytes. Nothing here waits, and nothing trusts what it reads.
 *
 *   frame   i32 length of the rest | varint length, header | varint length, message | cell block
 *   cell    i32 length of the rest | i32 key length | i32 value length | key | value | [i16 length, tags]
 *   key     i16 length, row | u8 length, family | qualifier | i64 timestamp | u8 type
 *   tag     i16 length of the rest | u8 type | bytes
 *
 * Integers are big-endian. */
#pragma once

#include "engine/hbase_protocol/hbase.pb-c.h"
#include "engine/model/schema.h"

/* The first member of a message's initializer, and the message's type for decoding. */
#define MESSAGE(name) .base = PROTOBUF_C_MESSAGE_INIT(TYPE_OF(name))
#define TYPE_OF(name) (&pb__##name##__descriptor)

#define FRAME_PREFIX_BYTES 4
#define CONNECTION_CALL_ID UINT32_MAX /* a reply that concerns the whole connection */

static inline ProtobufCBinaryData wire_bytes(struct slice bytes)
{
    return (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.data};
}

static inline struct slice wire_slice(ProtobufCBinaryData bytes)
{
    return slice_at(bytes.data, bytes.len);
}

/* A big-endian number of `width` bytes. */
static inline uint64_t wire_number(const uint8_t *bytes, size_t width)
{
    uint64_t number = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Writes one, and returns where it ends. */
static inline uint8_t *wire_put_number(uint8_t *to, uint64_t number, size_t width)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++)
        to[i] = (uint8_t)(number >> 8 * (width - 1 - i));
    return to + width;
}

/* Adds the bytes behind their length as an i32. */
void wire_add_framed(struct buffer *out, struct slice bytes);

/* Takes what wire_add_framed added from the start of `in`; false if it is not all there. */
bool wire_take_framed(struct slice *in, struct slice *bytes);

/* ---- Messages ---- */

/* arena_check tells whether it could. */
struct slice wire_pack(const ProtobufCMessage *message, struct arena *arena);
MUST_CHECK int wire_unpack(const ProtobufCMessageDescriptor *type, struct slice bytes, struct arena *arena,
                           void **message, struct error *err);

/* The same for a message that is kept in a znode or a cell, behind "PBUF". */
MUST_CHECK int wire_unpack_stored(const ProtobufCMessageDescriptor *type, struct slice bytes,
                                  struct arena *arena, void **message, struct error *err);

Pb__TableName wire_table_name(const char *table);

/* As many as there are settings; arena_check tells whether it could. */
Pb__Pair **wire_pairs(const struct settings *settings, struct arena *arena);

/* ---- Frames ---- */

enum service {
    SERVICE_CLIENT,
    SERVICE_ADMIN,
    SERVICE_MASTER,
    SERVICE_REGISTRY,
};

struct request {
    enum service service;
    const char *method;
    const ProtobufCMessage *message;
    struct slice cells;
    const ProtobufCMessageDescriptor *reply_type;
};

struct reply {
    const Pb__Exception *exception; /* if there is one, there is nothing else */
    void *message;
    struct slice cells;
};

/* `user` is NULL under Kerberos. */
void wire_add_greeting(struct buffer *out, enum service service, const char *user);

/* Adds all of the frame but `request->cells`, which must follow. */
void wire_add_request(struct buffer *out, uint32_t id, uint32_t timeout_ms, const struct request *request);

/* These take a frame without its length. The reply borrows its cells from the frame. */
MUST_CHECK int wire_reply_header(struct slice *frame, struct arena *arena, Pb__ReplyHeader **header,
                                 struct error *err);
MUST_CHECK int wire_reply(struct slice frame, const ProtobufCMessageDescriptor *type, struct arena *arena,
                          struct reply *out, struct error *err);

/* ---- Cell blocks ---- */

enum cell_type {
    CELL_PUT = 4,
    CELL_DELETE_VERSION = 8,
    CELL_DELETE_FAMILY_VERSION = 10,
    CELL_DELETE_COLUMN = 12,
    CELL_DELETE_FAMILY = 14,
};

struct key_value {
    struct slice row;
    struct cell cell;
    enum cell_type type;
    struct slice lineage; /* our own tag: see lineage.h */
    /* These tags are only read. A server takes them from no user but a superuser. */
    struct slice grants; /* the permissions on this very cell, as HBase packs them */
    bool labelled;       /* it has a visibility label */
};

/* What a cell takes beyond its row, family, qualifier, value and lineage, at most. */
#define KEY_VALUE_OVERHEAD 48

void key_value_add(struct buffer *block, const struct key_value *pair);

/* Takes the first cell off the block, and borrows from it. */
MUST_CHECK int key_value_take(struct slice *block, struct key_value *out, struct error *err);

/* Orders by row and column alone. */
int key_value_compare_column(const struct key_value *a, const struct key_value *b);

/* Changes the timestamp of a cell that was taken from a block that we own. Its TTL stays. */
void key_value_restamp(const struct key_value *pair, int64_t timestamp);
