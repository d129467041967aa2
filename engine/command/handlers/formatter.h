/* The ways to show a value that HBase's Bytes class offers, such as toLong. */
#pragma once

#include "engine/base/buffer.h"

struct formatter {
    const char *name;
    /* The length of the values that the formatter can show. 0 means any length, and `show` may then be called
     * on pieces of a value, cut between characters. */
    size_t width;
    void (*show)(struct buffer *out, struct slice value);
};

/* Returns NULL for an unknown name. */
const struct formatter *formatter_find(struct slice name);

/* The default formatter, which escapes the value. */
void formatter_escape(struct buffer *out, struct slice value);
