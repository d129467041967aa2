/* Encodes and decodes the numbers and strings that every file is made of. Fixed widths are little-endian. A
 * varint has seven bits a byte, lowest first, and the top bit set on all but its last. A string is a varint
 * length and its bytes. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/base/buffer.h"

#define VARINT_BYTES_MAX ((size_t)10)

static inline uint32_t checksum(struct slice bytes, uint64_t place)
{
    /* The offset or record number is mixed in, so intact bytes in the wrong place fail their checksum. */
    return (uint32_t)(XXH3_64bits(bytes.data, bytes.len) + place * 0x9E3779B1U);
}

/* Returns the low 32 bits of the place at which `bytes` would have the checksum `stored`. The factor is the
 * inverse of the one in checksum(). */
static inline uint32_t checksum_place(struct slice bytes, uint32_t stored)
{
    return (stored - checksum(bytes, 0)) * 0x0E8B2F51U;
}

static inline uint64_t key_hash(struct slice key)
{
    return XXH3_64bits(key.data, key.len);
}

/* Zigzag-encodes `value - base`, so that a small difference of either sign is a small number. The arithmetic
 * wraps, so any two values can be encoded. */
static inline uint64_t difference_encode(int64_t value, int64_t base)
{
    const uint64_t difference = (uint64_t)value - (uint64_t)base;
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline int64_t difference_decode(uint64_t code, int64_t base)
{
    return (int64_t)((uint64_t)base + ((code >> 1) ^ (0 - (code & 1))));
}

/* ---- Writing into memory that the caller has reserved. Each function returns where it stopped. ---- */

static inline uint8_t *put_u32(uint8_t *to, uint32_t number)
{
    const uint32_t bytes = htole32(number);
    return slice_write(to, slice_at(&bytes, sizeof bytes));
}

static inline uint8_t *put_u64(uint8_t *to, uint64_t number)
{
    const uint64_t bytes = htole64(number);
    return slice_write(to, slice_at(&bytes, sizeof bytes));
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

static inline uint8_t *put_string(uint8_t *to, struct slice bytes)
{
    return slice_write(put_varint(to, bytes.len), bytes);
}

/* ---- Writing into a buffer ---- */

static inline void add_varint(struct buffer *out, uint64_t number)
{
    uint8_t *space = buffer_reserve(out, VARINT_BYTES_MAX);
    if (space)
        out->len += (size_t)(put_varint(space, number) - space);
}

static inline void add_string(struct buffer *out, struct slice bytes)
{
    add_varint(out, bytes.len);
    buffer_add(out, bytes);
}

/* ---- Reading. A read past the end sets `overrun`, and it and all later reads give zeros. ---- */

struct reader {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static inline struct reader reader_of(struct slice bytes)
{
    return (struct reader){bytes.data, slice_tail(bytes, bytes.len).data, false};
}

static inline size_t reader_left(const struct reader *in)
{
    return (size_t)(in->end - in->at);
}

static inline void reader_fail(struct reader *in)
{
    in->at = in->end;
    in->overrun = true;
}

static inline struct slice read_bytes(struct reader *in, uint64_t len)
{
    if (len > reader_left(in)) {
        reader_fail(in);
        return slice_at(in->end, 0);
    }
    const struct slice bytes = slice_at(in->at, (size_t)len);
    in->at += len;
    return bytes;
}

static inline uint8_t read_u8(struct reader *in)
{
    if (in->at != in->end)
        return *in->at++;
    in->overrun = true;
    return 0;
}

static inline uint32_t read_u32(struct reader *in)
{
    uint32_t bytes = 0;
    slice_write((uint8_t *)&bytes, read_bytes(in, sizeof bytes));
    return le32toh(bytes);
}

static inline uint64_t read_u64(struct reader *in)
{
    uint64_t bytes = 0;
    slice_write((uint8_t *)&bytes, read_bytes(in, sizeof bytes));
    return le64toh(bytes);
}

static inline uint64_t read_varint(struct reader *in)
{
    uint8_t byte = read_u8(in);
    uint64_t number = byte & 0x7FU;
    for (unsigned shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
        byte = read_u8(in);
        number |= (uint64_t)(byte & 0x7FU) << shift;
    }
    return number;
}

/* Reads a varint, and fails the reader if it is above `limit`. */
static inline uint64_t read_at_most(struct reader *in, uint64_t limit)
{
    const uint64_t number = read_varint(in);
    if (number <= limit)
        return number;
    reader_fail(in);
    return 0;
}

static inline int64_t read_time(struct reader *in)
{
    return (int64_t)read_at_most(in, INT64_MAX);
}

static inline struct slice read_string(struct reader *in)
{
    return read_bytes(in, read_varint(in));
}
