/* Bloom filters over 64-bit key hashes, made by libbloom. A filter is stored as its bare bitmap.
 *
 * Versions of libbloom set different bits for one key unless the bit count is a power of two, so only those
 * are used, at ten bits a key. A known filter is checked at start-up; a library that gets it wrong is not
 * used, and then no filter is written and every key may be present. */
#pragma once

#include <bloom.h>

#include "engine/base/buffer.h"

#define BLOOM_SIZES 9 /* The sizes go from 2^14 bits, the least that libbloom makes, to 2^22. */

/* This many keys fill a bloom filter of the usual size, 2^17 bits. */
#define BLOOM_USUAL_KEYS 13107

/* Holds one empty libbloom filter of each size, without its bitmap. */
struct bloom_shapes {
    bool trusted;
    struct bloom sizes[BLOOM_SIZES];
};

MUST_CHECK int bloom_shapes_init(struct bloom_shapes *shapes, struct error *err);

/* Replaces `bitmap` with a filter of the hashes. It stays empty if no filter can be made. */
void bloom_build(const struct bloom_shapes *shapes, const uint64_t *hashes, size_t count,
                 struct buffer *bitmap);

/* Sets up `bloom` to read a bitmap, which it borrows. Returns false if the bitmap cannot be used. */
bool bloom_attach(const struct bloom_shapes *shapes, uint8_t *bitmap, size_t bytes, struct bloom *bloom);

bool bloom_may_hold(struct bloom *bloom, uint64_t hash);
