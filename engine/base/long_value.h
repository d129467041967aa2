/* Encodes a value of any length in bounded memory. A long value is set aside, and encoded piece by piece. */
#pragma once

#include "engine/base/buffer.h"

#define LONG_VALUE_PIECE_BYTES (48 * KIB) /* Base64 needs a multiple of three. */

struct encoding {
    void (*write)(struct buffer *out, struct slice piece);
    struct slice (*head)(struct slice bytes, size_t len); /* Use slice_head, or utf8_head for text. */
};

/* A long value that awaits encoding, and the output that must follow it. The owner frees `after`. A zeroed
 * struct holds no value. */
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
