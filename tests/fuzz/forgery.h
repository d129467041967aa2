/* What the fuzzers of a data directory share. Each input takes the place of one file in a small sound store,
 * with its checksums made right, so that the checks behind them are reached. */
#pragma once

#include "engine/base/buffer.h"
#include "tests/fuzz/fuzz.h"

struct forgery {
    const char *pattern; /* of the file's name; the newest such file is taken */
    bool keeps_size;     /* offsets in it, or elsewhere, would otherwise seldom stay right */
    /* `number` is the one in the file's name. */
    void (*seal)(struct buffer *content, uint64_t number);
};

/* Each fuzzer defines it. */
extern const struct forgery forgery;
