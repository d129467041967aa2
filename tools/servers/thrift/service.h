/* Turns the message of a call into the message of its reply. */
#pragma once

#include "tools/servers/thrift/message.h"
#include "tools/servers/thrift/request.h"

/* Runs the call, and fills `reply` with its result or its exception. */
void thrift_answer(struct client *client, const struct message *message, struct buffer *reply);

/* Answers a call without running it. The reply carries the failure in `client->call`. */
void thrift_refuse(struct client *client, const struct envelope *envelope, struct buffer *reply);
