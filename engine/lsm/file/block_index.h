/* An index lists frames, each with its last key. A store file has two levels of index with the same layout:
 * the root lists segments, and a segment's index lists its blocks. An entry is
 *
 *   string row | varint 0, or the qualifier's length + 1 | qualifier | varint offset | varint size
 *   | varint size of the bloom filter that follows the frame, or 0
 *
 * An entry has a qualifier only if its row continues in the next frame. */
#pragma once

#include "engine/lsm/file/block_cache.h"
#include "engine/lsm/file/frame.h"
#include "engine/lsm/file/short_keys.h"

/* A position in a file's order, which is a column of a row or the row's end. An empty qualifier is the row's
 * start. */
struct position {
    struct slice row;
    struct slice qualifier;
    bool row_end;
};

struct index_entry {
    uint64_t offset;
    uint32_t size;
    uint32_t bloom_size;
    uint32_t key_at; /* An offset in the index's `content`. */
};

struct index {
    struct cached cached;
    struct short_keys short_keys; /* One for each entry, so `short_keys.count` is the number of entries. */
    struct slice content;
    struct index_entry entries[];
};

void index_add_entry(struct buffer *content, const struct position *last, uint64_t offset, size_t size,
                     size_t bloom_size);

/* Decodes a frame into an index with one reference. Returns 0, -EBADMSG or -ENOMEM. An entry that reaches
 * past `file_size` is damage. */
MUST_CHECK int index_load(const struct frame *frame, uint64_t file_size, const struct cache_place *place,
                          struct index **out);

struct position index_key(const struct index *index, uint32_t entry);

/* Returns the first entry whose frame has something at or after `target`, or else the number of entries. For
 * a row's end, that is the frame in which the row ends. */
uint32_t index_search(const struct index *index, const struct position *target);

/* Returns the first entry whose frame ends after `offset`, or else the last entry. */
uint32_t index_search_offset(const struct index *index, uint64_t offset);
