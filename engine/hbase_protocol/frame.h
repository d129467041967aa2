/* The frames that carry requests and replies:
 *
 *   i32 length of the rest | varint length, header | varint length, message | cell block */
#pragma once

#include "engine/hbase_protocol/wire.h"

#define CONNECTION_CALL_ID UINT32_MAX /* a reply that concerns the whole connection */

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
