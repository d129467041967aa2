/* The ways to show a value that HBase's Bytes class offers, such as toLong. */
#pragma once

#include "engine/base/buffer.h"

struct formatter {
    const char *name;
    size_t width; /* it shows only values of this length; with 0 any, also in pieces of whole characters */
    void (*show)(struct buffer *out, struct slice value);
};

/* NULL for an unknown name. */
const struct formatter *formatter_find(struct slice name);

/* The usual way. */
void show_escaped(struct buffer *out, struct slice value);
