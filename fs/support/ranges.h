/* A set of byte ranges, kept in a buffer in ascending order. No two ranges touch. */
#pragma once

#include "engine/base/buffer.h"

struct range {
    uint64_t start;
    uint64_t end;
};

/* Adds the range. buffer_check tells whether memory ran out. */
void ranges_add(struct buffer *set, struct range range);
