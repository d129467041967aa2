/* From a call's message to its reply's. */
#pragma once

#include "tools/servers/thrift/message.h"
#include "tools/servers/thrift/request.h"

/* Runs the call, and fills `reply` with its result or its exception. */
void thrift_answer(struct client *client, const struct message *message, struct buffer *reply);

/* Answers a call that will not be run with the failure in the client's `call`. */
void thrift_refuse(struct client *client, const struct envelope *envelope, struct buffer *reply);
