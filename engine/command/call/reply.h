/* Text of any length in bounded memory: the newest part is a buffer, and what came before lies in a file. */
#pragma once

#include <stdatomic.h>

#include "engine/base/buffer.h"

struct command_reply {
    atomic_uint references;
    uint64_t start; /* the offset of the first byte that is still held */
    int fd;         /* holds `file_bytes` from `start` on; -1 while there are none */
    uint64_t file_bytes;
    struct buffer tail; /* add to it freely, and call reply_settle now and then */
};

/* NULL if memory ran out. */
struct command_reply *reply_new(void);

static inline uint64_t reply_end(const struct command_reply *reply)
{
    return reply->start + reply->file_bytes + reply->tail.len;
}

/* Checks that all additions were taken, and moves the tail to the file once it is large. */
MUST_CHECK int reply_settle(struct command_reply *reply, struct error *err);

/* What lies before `offset` will not be read again. */
void reply_forget(struct command_reply *reply, uint64_t offset);

/* Empties it, and starts again at offset 0. */
void reply_clear(struct command_reply *reply);

/* A reply never changes, may outlive its session and store, and may be used by any threads. */
struct command_reply *reply_ref(struct command_reply *reply);
void reply_unref(struct command_reply *reply);
MUST_CHECK int reply_read(const struct command_reply *reply, uint64_t offset, size_t size, struct buffer *out,
                          struct error *err);
