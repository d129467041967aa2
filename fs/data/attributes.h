/* A node's size and time as the store has them. Each node remembers them for as long as they are valid. */
#pragma once

#include "fs/request/request.h"

/* The kernel caches nothing for longer than this, so it need not be told of an expiry that lies further
 * ahead. */
#define LONGEST_TIMEOUT_MS (600 * 1000)

/* ENOENT if the store has nothing of the node's name. With `reuse`, what it said earlier will do while it is
 * valid. */
MUST_CHECK int attributes_from_store(struct request *request, struct node *node, bool reuse,
                                     struct attributes *out);

/* Keeps what the store has just said, and cuts its validity to 0 if a change may have overtaken it. */
void attributes_remember(struct request *request, struct node *node, struct attributes *attributes);
