/* Encodes a value of any length in bounded memory. A long value is deferred, and then added in pieces. */
#pragma once

#include "engine/base/buffer.h"

#define LONG_VALUE_PIECE_BYTES (48 * KIB) /* It is a multiple of three, as base64 needs. */

struct encoding {
    void (*write)(struct buffer *out, struct slice piece);
    struct slice (*head)(struct slice bytes,
                         size_t len); /* This is slice_head, or utf8_head to keep characters whole. */
};

/* A deferred value and the text that follows it. A zeroed struct holds none. The owner frees `after`. */
struct long_value {
    struct slice rest; /* The part that is still to be encoded. It is borrowed. */
    struct encoding encoding;
    struct buffer after;
};

static inline bool long_value_is_due(const struct long_value *later)
{
    return later->rest.len > 0;
}

/* Adds a short value to `out`, and defers a long one in `later`, which must be empty. If `later` is NULL, no
 * value is deferred. Returns the buffer to which the caller adds the text that follows the value. */
static inline struct buffer *long_value_add(struct long_value *later, struct buffer *out, struct slice value,
                                            struct encoding encoding)
{
    if (value.len <= LONG_VALUE_PIECE_BYTES || !later) {
        encoding.write(out, value);
        return out;
    }
    later->rest = value;
    later->encoding = encoding;
    buffer_clear(&later->after);
    return &later->after;
}

/* Adds the next piece of the deferred value. After the last piece it adds the text that follows. */
static inline void long_value_go_on(struct long_value *later, struct buffer *out)
{
    const struct slice piece = later->encoding.head(later->rest, LONG_VALUE_PIECE_BYTES);
    later->encoding.write(out, piece);
    later->rest = slice_tail(later->rest, piece.len);
    if (later->rest.len == 0) {
        buffer_add(out, buffer_slice(&later->after));
        out->failed |= later->after.failed;
    }
}
