#include "engine/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    if (!buffer->failed && extra < SIZE_MAX / 4) {
        const size_t capacity = MAX(buffer->len + extra + 1, MAX(buffer->capacity * 2, 128));
        uint8_t *data = realloc(buffer->data, capacity);
        if (data) {
            buffer->data = data;
            buffer->capacity = capacity;
            return true;
        }
    }
    buffer->failed = true;
    buffer->capacity = buffer->len; /* This makes smaller additions fail too. */
    return false;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t wanted = 64; buffer_reserve(buffer, wanted);) {
        const size_t space = buffer->capacity - buffer->len;
        va_list args;
        va_start(args, format);
        wanted = (size_t)vsnprintf((char *)buffer->data + buffer->len, space, format, args);
        va_end(args);
        if (wanted < space) {
            buffer->len += wanted;
            return;
        }
    }
}

void buffer_consume(struct buffer *buffer, size_t count)
{
    buffer->len -= count;
    if (buffer->len > 0)
        memmove(buffer->data, buffer->data + count, buffer->len);
}

const char *buffer_text(struct buffer *buffer)
{
    uint8_t *end = buffer_reserve(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}
