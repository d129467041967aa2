/* A cell, or one version of it, open for writing. It gathers what is written, and publishes it as one
 * version. */
#pragma once

#include "fs/handle.h"

MUST_CHECK int draft_open(struct request *request, struct node *node, const struct location *at);

/* These act on the draft that the request's process has of the node, which the request must have claimed. */

/* Publishes what it has written so far. */
MUST_CHECK int draft_publish_own(struct request *request, struct node *node);

/* Opens a file that reads as what it has written so far; without a draft, as nothing. */
MUST_CHECK int draft_show_own(struct request *request, struct node *node);

/* Returns whether there is a version yet to be published, which then gets the TTL. */
bool draft_set_own_ttl(struct request *request, struct node *node, int64_t ttl_ms);
