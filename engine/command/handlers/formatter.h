/* The ways to show a value that HBase's Bytes class offers, such as toLong. */
#pragma once

#include "engine/base/buffer.h"

struct formatter {
    const char *name;
    /* The formatter shows only values of this length. With 0 it shows any value, and can also take it in
     * pieces of whole characters. */
    size_t width;
    void (*show)(struct buffer *out, struct slice value);
};

/* Returns NULL for an unknown name. */
const struct formatter *formatter_find(struct slice name);

/* The default formatter, which escapes the value. */
void formatter_escape(struct buffer *out, struct slice value);
