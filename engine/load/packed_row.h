/* A load keeps its rows in this compact form, in memory and in its spill file. The form never outlives the
 * process, so numbers are in the machine's own byte order.
 *
 *   row:    u32 size of it all | u64 position in the file | string key | cells, in the order of a row
 *   cell:   u8 column number | [string family | string qualifier] | [i64 timestamp | i64 expires] | value
 *   value:  length | the bytes, or for a long value a u64 offset in the spill file
 *   string: length | bytes
 *   length: a u8 below 255, or 255 and a u32
 *
 * The first columns that a load meets get numbers, and the number 0 means that the names follow. */
#pragma once

#include "engine/store/store_ops.h"

#define PACKED_HEAD_BYTES (sizeof(uint32_t) + sizeof(uint64_t))
#define NUMBERED_COLUMNS_MAX 255

/* A value longer than this goes straight to the spill file, so that sorting and merging never hold it. */
#define PACKED_VALUE_MAX (32 * KIB)

/* All packed rows of one load share this state. One thread packs. Other threads may unpack the rows that it
 * has handed to them, since a column never changes once it has its number. */
struct packing {
    bool timestamped;
    struct bulk_writer *writer; /* The writer owns the spill file. */
    uint64_t spill_bytes;

    struct column columns[NUMBERED_COLUMNS_MAX + 1];
    uint8_t column_count;
    uint8_t number_by_hash[1024];
    struct arena names;
};

/* Adds bytes to the end of the spill file. */
MUST_CHECK int packing_spill(struct packing *packing, struct slice bytes, struct error *err);

/* Packs the row's key and its first cells into `out`, replacing the contents. The cells must be sorted. Packs
 * at least one cell, if any, and stops at LONG_ROW_BYTES. Returns the number of cells packed. */
MUST_CHECK int packing_pack_row(struct packing *packing, const struct row *row, uint64_t position,
                                struct buffer *out, struct error *err);

/* Unpacks the first cell of `*cells` and advances past it. For a spilled value, `value.data` points at the
 * value's u64 offset in the spill file, and not at its bytes. */
void packing_unpack_cell(const struct packing *packing, struct slice *cells, struct cell *cell);

static inline bool value_is_spilled(struct slice value)
{
    return value.len > PACKED_VALUE_MAX;
}

/* Replaces `out` with up to `len` bytes of a spilled value, starting at its byte `from`. */
MUST_CHECK int packing_read_spilled(const struct packing *packing, struct slice value, size_t from,
                                    size_t len, struct buffer *out, struct error *err);

/* Orders cells as in a row: by column, and then newest first. */
static inline int cell_compare_version(const struct cell *a, const struct cell *b)
{
    const int order = cell_compare_column(a, b);
    return order != 0 ? order : (a->timestamp < b->timestamp) - (a->timestamp > b->timestamp);
}

/* Orders packed rows by their key, and then by their first cell. */
int packed_compare(const struct packing *packing, const uint8_t *a, const uint8_t *b);

static inline size_t packed_size(const uint8_t *packed)
{
    uint32_t size;
    memcpy(&size, packed, sizeof size);
    return size;
}

/* A row's position in the file has its line number in the high bits, and the number of earlier rows on that
 * line in the low bits. A line can have many rows, because a whole JSON array may be on one line. */
#define POSITION_LOW_BITS 28

static inline uint64_t position_after(uint64_t previous, uint64_t line)
{
    return MAX(previous + 1, line << POSITION_LOW_BITS);
}

static inline uint64_t position_line(uint64_t position)
{
    return position >> POSITION_LOW_BITS;
}

static inline uint64_t packed_position(const uint8_t *packed)
{
    uint64_t position;
    memcpy(&position, packed + sizeof(uint32_t), sizeof position);
    return position;
}

/* Returns the length-prefixed string at `at`. The next item starts right after the string's bytes. */
static inline struct slice packed_string(const uint8_t *at)
{
    if (*at < UINT8_MAX)
        return slice_at(at + 1, *at);
    return slice_at(at + 1 + sizeof(uint32_t), packed_size(at + 1));
}

static inline struct slice packed_key(const uint8_t *packed)
{
    return packed_string(packed + PACKED_HEAD_BYTES);
}

static inline struct slice packed_cells(const uint8_t *packed)
{
    const struct slice key = packed_key(packed);
    const uint8_t *start = key.data + key.len;
    return slice_at(start, packed_size(packed) - (size_t)(start - packed));
}
