/* Where a store lets nothing be cached, the kernel looks a cell up anew for each open. The value that this
 * lookup reads is as of that open, so it is kept for a moment, and spares the open a call to the store. */
#pragma once

#include <sys/types.h>

#include "engine/base/buffer.h"
#include "engine/model/row.h"

#define GLIMPSES 8 /* threads share them by their ids, and one who loses its own just asks the store */

struct fs;
struct node;
struct request;

struct glimpse {
    pid_t thread; /* 0 if it is unused */
    uint64_t inode;
    uint64_t changes; /* as in struct request */
    int64_t usable_until;
    int64_t timestamp;
    struct buffer value;
};

/* Whether a lookup of the node should read its value. */
bool glimpse_is_useful(struct fs *fs, const struct node *node);

void glimpse_keep(struct request *request, const struct node *node, const struct cell *cell);

/* Gives the value and timestamp, in the request's arena, if this thread has just read them. */
bool glimpse_take(struct request *request, const struct node *node, struct cell *cell);

void glimpses_free(struct fs *fs);
