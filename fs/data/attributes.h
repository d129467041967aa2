/* What `stat` shows of a node, and for how long the kernel may keep it. */
#pragma once

#include "fs/request/request.h"

/* Nothing is kept for longer, so an expiry that lies further ahead needs no notice to the kernel. */
#define LONGEST_TIMEOUT_MS (600 * 1000)

/* ENOENT if nothing has the node's name. A cell that is being written shows its writer what it has written,
 * and others the value before. With `reuse`, what the store said earlier will do while it is valid. */
MUST_CHECK int facts_get(struct request *request, struct node *node, bool reuse, struct facts *out);

/* Does the same as facts_get with `reuse`, and adds what is costly to find. */
MUST_CHECK int facts_measured(struct request *request, struct node *node, struct facts *out);

/* Does the same as facts_get, but tells only what the store has. */
MUST_CHECK int facts_of_stored(struct request *request, struct node *node, bool reuse, struct facts *out);

/* Keeps what the store has just said, and cuts its validity to 0 if a change may have overtaken it. */
void facts_remember(struct request *request, struct node *node, struct facts *facts);

/* The stat or open that this thread sends next is part of the same look, so it need not ask the store again.
 */
void facts_expect_look(struct request *request, struct node *node);

/* Fills the request's reply with the attributes of its inode. */
void facts_reply(struct request *request, const struct facts *facts);

/* Fills the request's reply with a name for `request->child`. The kernel gains a reference to its inode. */
MUST_CHECK int facts_reply_entry(struct request *request, struct facts facts);
