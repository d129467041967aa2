/* The master's long-running work. */
#pragma once

#include "engine/hbase/rpc/retry.h"

/* With it, an order that is sent again after a failure starts no second procedure. */
struct nonce {
    uint64_t group;
    uint64_t number;
};

struct nonce nonce_new(struct cluster *cluster);

/* Gives the order, and waits until the procedure has ended. */
MUST_CHECK int procedure_run(struct job *job, const char *method, const ProtobufCMessage *order,
                             struct arena *arena);

/* The same for the two common shapes of an order. */
MUST_CHECK int procedure_on(struct job *job, const char *method, struct slice subject, struct arena *arena);
MUST_CHECK int procedure_with(struct job *job, const char *method, struct slice subject,
                              const struct slice *details, size_t count, struct arena *arena);

/* Pauses between two looks at work that is under way: briefly at first. The work counts as progress. */
MUST_CHECK int procedure_pause(struct job *job, int64_t began_at);
