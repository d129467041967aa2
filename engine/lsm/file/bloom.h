/* Bloom filters over 64-bit key hashes, made by libbloom. A filter is stored as its bare bitmap.
 *
 * Versions of libbloom set different bits for one key unless the bit count is a power of two, so only those
 * are used, at ten bits a key. A known filter is checked at start-up; a library that gets it wrong is not
 * used, and then no filter is written and every key may be present. */
#pragma once

#include <bloom.h>

#include "engine/base/buffer.h"

#define FILTER_SIZES 9 /* from 2^14 bits, the least that libbloom makes, to 2^22 */

/* So many keys fill the usual filter, of 2^17 bits. */
#define FILTER_USUAL_KEYS 13107

/* One empty libbloom filter of each size, without its bitmap. */
struct filter_shapes {
    bool trusted;
    struct bloom sizes[FILTER_SIZES];
};

MUST_CHECK int filter_shapes_init(struct filter_shapes *shapes, struct error *err);

/* Replaces `bitmap` with a filter of the hashes. It stays empty if no filter can be made. */
void filter_build(const struct filter_shapes *shapes, const uint64_t *hashes, size_t count,
                  struct buffer *bitmap);

/* Sets up `filter` to read a bitmap, which it borrows. Returns false if the bitmap cannot be used. */
bool filter_attach(const struct filter_shapes *shapes, uint8_t *bitmap, size_t bytes, struct bloom *filter);

bool filter_may_hold(struct bloom *filter, uint64_t hash);
