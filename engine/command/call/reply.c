#include "engine/command/call/reply.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/base/system/env.h"
#include "engine/base/system/temporary.h"

#define TAIL_BYTES_MAX MIB

struct command_reply *reply_new(void)
{
    struct command_reply *reply = malloc(sizeof *reply);
    if (reply)
        *reply = (struct command_reply){.references = 1, .fd = -1};
    return reply;
}

struct command_reply *reply_ref(struct command_reply *reply)
{
    atomic_fetch_add(&reply->references, 1);
    return reply;
}

static void drop_file(struct command_reply *reply)
{
    if (reply->fd >= 0)
        close(reply->fd);
    reply->fd = -1;
    reply->start += reply->file_bytes;
    reply->file_bytes = 0;
}

void reply_unref(struct command_reply *reply)
{
    if (!reply || atomic_fetch_sub(&reply->references, 1) > 1)
        return;
    drop_file(reply);
    buffer_free(&reply->tail);
    free(reply);
}

int reply_flush(struct command_reply *reply, struct error *err)
{
    if (reply->tail.failed) {
        reply->tail.failed = false; /* This lets the error itself be added to the reply. */
        return error_no_memory(err);
    }
    if (reply->tail.len < TAIL_BYTES_MAX)
        return 0;
    if (reply->fd < 0)
        reply->fd = temporary_file(temporary_directory());
    const int rc =
        reply->fd < 0 ? reply->fd
                      : posix_env.write(&posix_env, reply->fd, reply->file_bytes, buffer_slice(&reply->tail));
    if (rc < 0)
        return error_system(err, rc, "cannot keep a long reply in %s", temporary_directory());
    reply->file_bytes += reply->tail.len;
    buffer_clear(&reply->tail);
    if (reply->tail.capacity > 4 * TAIL_BYTES_MAX)
        buffer_free(&reply->tail);
    return 0;
}

void reply_forget(struct command_reply *reply, uint64_t offset)
{
    if (offset < reply->start + reply->file_bytes)
        return;
    drop_file(reply);
    /* Drop the consumed text only once it is half of the tail. This keeps the total copying linear when a
     * shell reads line by line. */
    const size_t count = (size_t)MIN(offset - reply->start, reply->tail.len);
    if (count >= reply->tail.len / 2) {
        buffer_consume(&reply->tail, count);
        reply->start += count;
    }
}

void reply_clear(struct command_reply *reply)
{
    drop_file(reply);
    reply->start = 0;
    buffer_clear(&reply->tail);
}

int reply_read(const struct command_reply *reply, uint64_t offset, size_t size, struct buffer *out,
               struct error *err)
{
    if (offset < reply->start)
        return error_set(err, -ESPIPE, "that part of the replies has been read already");
    if (offset >= reply_end(reply))
        return 0;
    uint64_t at = offset - reply->start;
    if (at < reply->file_bytes) {
        const size_t len = (size_t)MIN(size, reply->file_bytes - at);
        uint8_t *space = buffer_reserve(out, len);
        const int rc = space ? posix_env.read(&posix_env, reply->fd, at, space, len) : -ENOMEM;
        if (rc < 0)
            return error_system(err, rc, "cannot read a long reply back");
        out->len += len;
        size -= len;
        at = reply->file_bytes;
    }
    buffer_add(out,
               slice_head(slice_tail(buffer_slice(&reply->tail), (size_t)(at - reply->file_bytes)), size));
    return buffer_check(out, err);
}
