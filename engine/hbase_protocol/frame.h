/* Encodes and decodes the frames that carry requests and replies:
 *
 *   i32 length of the rest | varint length, header | varint length, message | cell block */
#pragma once

#include "engine/hbase_protocol/wire.h"

#define CONNECTION_CALL_ID UINT32_MAX /* A reply with this id concerns the whole connection. */

enum rpc_service {
    SERVICE_CLIENT,
    SERVICE_ADMIN,
    SERVICE_MASTER,
    SERVICE_REGISTRY,
};

struct rpc_request {
    enum rpc_service service;
    const char *method;
    const ProtobufCMessage *message;
    struct slice cells;
    const ProtobufCMessageDescriptor *reply_type;
};

struct rpc_reply {
    const Pb__Exception *exception; /* If this is set, the other fields are not. */
    void *message;
    struct slice cells;
};

/* Adds the frame that begins a connection. `user` is NULL under Kerberos. */
void frame_add_connection_header(struct buffer *out, enum rpc_service service, const char *user);

/* Adds the frame except for `request->cells`, which the caller must send next. */
void frame_add_request(struct buffer *out, uint32_t id, uint32_t timeout_ms,
                       const struct rpc_request *request);

/* The next two functions take a frame without its length prefix. The reply's cells point into the frame. */
MUST_CHECK int frame_take_reply_header(struct slice *frame, struct arena *arena, Pb__ReplyHeader **header,
                                       struct error *err);
MUST_CHECK int frame_parse_reply(struct slice frame, const ProtobufCMessageDescriptor *type,
                                 struct arena *arena, struct rpc_reply *out, struct error *err);
