/* What `stat` and a lookup show to the caller, and for how long the kernel may keep that. */
#pragma once

#include "fs/data/attributes.h"

/* Like attributes_from_store, but the writer of a cell sees the size with its unpublished writes. */
MUST_CHECK int attributes_get(struct request *request, struct node *node, bool reuse, struct attributes *out);

/* Does the same as attributes_get with `reuse`, and adds what is costly to find. */
MUST_CHECK int attributes_get_measured(struct request *request, struct node *node, struct attributes *out);

/* Lets this thread's next stat or open reuse the attributes, even if they may not be cached. */
void attributes_keep_for_thread(struct request *request, struct node *node);

/* Fills the request's reply with the attributes of its inode. */
void attributes_reply(struct request *request, const struct attributes *attributes);

/* Fills the request's reply with a name for `request->child`. The kernel gains a reference to its inode. */
MUST_CHECK int attributes_reply_entry(struct request *request, struct attributes attributes);
