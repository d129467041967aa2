/* Encodes a value of any length in bounded memory: a long one is put off, and then added a piece at a time.
 */
#pragma once

#include "engine/base/buffer.h"

#define LONG_VALUE_PIECE_BYTES (48 * KIB) /* a multiple of three, for base64 */

struct encoding {
    void (*write)(struct buffer *out, struct slice piece);
    struct slice (*head)(struct slice bytes,
                         size_t len); /* slice_head, or utf8_head to keep characters whole */
};

/* Zero has nothing put off. Free `after`. */
struct long_value {
    struct slice rest; /* borrowed */
    struct encoding encoding;
    struct buffer after;
};

static inline bool long_value_is_due(const struct long_value *later)
{
    return later->rest.len > 0;
}

/* Adds the value to `out`, or puts it off until `later`, on which nothing may be due; with NULL it never
 * does. Returns the buffer for the text that follows the value. */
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

/* Adds the next piece that is due, and after the last the text that follows. */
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
