/* A store file is a row of frames, each checksummed and compressed on its own:
 *
 *   u32 checksum | u8 layout | u8 codec | varint items | varint size | string payload
 *
 * `size` is that of the payload once it is decompressed. */
#pragma once

#include "engine/lsm/types/coding.h"
#include "engine/model/schema.h"

#define FRAME_HEADER_MAX (6 + 3 * VARINT_BYTES_MAX)

/* Twice the largest BLOCKSIZE and an inline value beside it fit. Decoders trust no size above this. */
#define FRAME_SIZE_MAX (64 * MIB)

enum layout {
    LAYOUT_BLOCK = 1,  /* block.h; the items are rows */
    LAYOUT_INDEX,      /* index.h; the items are entries */
    LAYOUT_BLOOM,      /* filter_bits.h */
    LAYOUT_PIECE,      /* part of a large value */
    LAYOUT_QUALIFIERS, /* qualifiers.h */
};

struct frame {
    enum compression codec;
    uint32_t items;
    size_t size;
    struct slice payload;
};

/* Keeps a compressor's working memory between frames. Zero is a valid start. */
struct frame_writer {
    struct buffer compressed;
    struct ZSTD_CCtx_s *zstd;
};

void frame_writer_free(struct frame_writer *writer);

/* Adds to `out` a frame that will lie at `offset`. Content that hardly shrinks is stored as it is. */
void frame_write(struct frame_writer *writer, struct buffer *out, uint64_t offset, enum layout layout,
                 enum compression codec, uint32_t items, struct slice content);

/* The length of the frame with which `start` begins, going by its unverified header; 0 if it has none. */
size_t frame_length(struct slice start);

/* Verifies that `bytes` are one frame of this layout. `frame` borrows from them. */
MUST_CHECK bool frame_parse(struct slice bytes, uint64_t offset, enum layout layout, struct frame *frame);

/* Fills `frame->size` bytes. Returns 0, -EBADMSG or -ENOMEM. */
MUST_CHECK int frame_expand(const struct frame *frame, uint8_t *to);
