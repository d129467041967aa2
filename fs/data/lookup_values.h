/* On a cluster the kernel caches nothing, so it looks a cell up for each open. That lookup can read the value
 * too, and keep it for a moment. The open that follows then needs no second round trip. */
#pragma once

#include "fs/request/request.h"

/* Returns whether a lookup of the node should read its value. */
bool lookup_value_is_useful(struct fs *fs, const struct node *node);

void lookup_value_keep(struct request *request, const struct node *node, const struct cell *cell);

/* Gives the value and timestamp, in the request's arena, if this thread has just read them. */
bool lookup_value_take(struct request *request, const struct node *node, struct cell *cell);

void lookup_values_free(struct fs *fs);
