/* A buffer is a growing array of bytes or of structs. A zeroed struct is an empty buffer.
 *
 * Once memory runs out, that addition and all later ones are dropped. A caller can therefore add without
 * checking, and call buffer_check once before it uses the result. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/slice.h"

struct buffer {
    uint8_t *data;
    size_t len;
    size_t capacity;
    bool failed;
};

/* These macros view a buffer as an array. Only whole items of `type` may have been added to it. */
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->len / sizeof(type))

void buffer_free(struct buffer *buffer);
bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Drops the first `count` bytes. */
void buffer_consume(struct buffer *buffer, size_t count);

/* Returns the content as a C string that is valid until the next change, or "" if memory ran out. */
const char *buffer_text(struct buffer *buffer);

/* Returns space for `extra` more bytes, or NULL. After writing there, the caller increases `len`. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->len <= extra && !buffer_grow(buffer, extra))
        return NULL;
    return buffer->data + buffer->len;
}

/* Adds `size` bytes for the caller to fill, and returns them or NULL. */
static inline void *buffer_push(struct buffer *buffer, size_t size)
{
    uint8_t *space = buffer_reserve(buffer, size);
    if (space)
        buffer->len += size;
    return space;
}

static inline void buffer_add(struct buffer *buffer, struct slice bytes)
{
    uint8_t *space = buffer_push(buffer, bytes.len);
    if (space)
        slice_write(space, bytes);
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
    buffer_add(buffer, slice_at(&byte, 1));
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, slice_of(text));
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(struct buffer *buffer)
{
    buffer->len = 0;
    buffer->failed = false;
}

/* Replaces the content with `bytes`, which must not point into the buffer. */
static inline void buffer_set(struct buffer *buffer, struct slice bytes)
{
    buffer_clear(buffer);
    buffer_add(buffer, bytes);
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return slice_at(buffer->data, buffer->len);
}

static inline MUST_CHECK int buffer_check(const struct buffer *buffer, struct error *err)
{
    return buffer->failed ? error_no_memory(err) : 0;
}
