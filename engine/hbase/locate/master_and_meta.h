/* The two servers from which all else is found, by ZooKeeper or by HBase's own registry. */
#pragma once

#include "engine/hbase/state/cluster.h"

/* Calls the landmark until it answers, wherever it is by then. */
MUST_CHECK int landmark_call(struct job *job, enum landmark landmark, const struct request *request,
                             struct arena *arena, struct reply *reply);

/* Where it was last seen, or else where it is said to be. */
MUST_CHECK int landmark_find(struct job *job, enum landmark landmark, struct server *out);
void landmark_forget(struct cluster *cluster, enum landmark landmark);

/* `reply` points to a pointer to a message of `reply_type`, or is NULL. */
MUST_CHECK int master_call(struct job *job, const char *method, const ProtobufCMessage *message,
                           const ProtobufCMessageDescriptor *reply_type, struct arena *arena, void *reply);

MUST_CHECK int server_of_name(const Pb__ServerName *name, struct server *out, struct error *err);
