/* A reply holds text of any length in bounded memory. Its newest part, the tail, is in a buffer, and the
 * earlier parts are in a temporary file. */
#pragma once

#include <stdatomic.h>

#include "engine/base/buffer.h"

struct command_reply {
    atomic_uint references;
    uint64_t start; /* The offset of the first byte that is still held. */
    int fd; /* The file holds `file_bytes` bytes from `start` on. This is -1 while there is no file. */
    uint64_t file_bytes;
    struct buffer tail; /* Writers add to this buffer, and call reply_flush now and then. */
};

/* Returns NULL if memory ran out. */
struct command_reply *reply_new(void);

static inline uint64_t reply_end(const struct command_reply *reply)
{
    return reply->start + reply->file_bytes + reply->tail.len;
}

/* Fails if an addition ran out of memory. Otherwise it moves a large tail to the file. */
MUST_CHECK int reply_flush(struct command_reply *reply, struct error *err);

/* Allows the text before `offset` to be discarded. */
void reply_forget(struct command_reply *reply, uint64_t offset);

/* Empties the reply, and starts again at offset 0. */
void reply_clear(struct command_reply *reply);

/* A reply from session_take_last_reply never changes. It may outlive its session and store, and any thread
 * may use it. */
struct command_reply *reply_ref(struct command_reply *reply);
void reply_unref(struct command_reply *reply);
MUST_CHECK int reply_read(const struct command_reply *reply, uint64_t offset, size_t size, struct buffer *out,
                          struct error *err);
