/* An open file that takes a stream of bytes, and acts on its end: `.ctl`, an import, a row's `.json`.
 *
 * The stream ends when the process that opened the file has closed its last descriptor of it, or else at the
 * last close. It never ends if a writer is killed. An implementation embeds this as its first member, and
 * uses the last four functions below as its handle's operations. */
#pragma once

#include "fs/cells/writers.h"
#include "fs/tree/handle.h"

struct feed;

/* `take` and `finish` run on a worker. */
struct feed_ops {
    int (*take)(struct request *request, struct feed *feed);
    bool (*is_unfinished)(const struct feed *feed);
    int (*finish)(struct request *request, struct feed *feed);
    const char *loss; /* what a killed writer costs, as in "nothing was imported" */
};

struct feed {
    struct handle handle;
    const struct feed_ops *ops;
    struct writers writers;
    bool abandoned;
};

void feed_init(struct feed *feed, const struct feed_ops *ops, const struct request *open);

int feed_write(struct request *request);
int feed_flush(struct request *request);
int feed_release(struct request *request);
bool feed_seems_closed(struct request *request);
