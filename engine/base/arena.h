/* Many allocations with one lifetime. Zero is an empty arena. One thread at a time.
 *
 * A failed allocation returns NULL (or an empty slice) and is remembered, so a run of copies can be checked
 * once with arena_check. */
#pragma once

#include <stdalign.h>

#include "engine/base/error.h"
#include "engine/base/slice.h"

struct arena {
    struct arena_chunk *chunks;
    uint8_t *next;
    size_t room;
    size_t bytes;           /* taken from the system */
    struct page_pool *pool; /* for its large chunks, until it is freed or reset; may be NULL */
    bool failed;
};

/* `count` zeroed objects. */
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

void arena_free(struct arena *arena);

/* Ends all allocations, and keeps a little memory for the next ones. */
void arena_reset(struct arena *arena);

/* Hands over the chunks that are mappings of their own, by adding them to an array of slices. What was
 * allocated in them lasts until the caller unmaps them. Returns false, having changed nothing, without
 * memory. */
struct buffer;
MUST_CHECK bool arena_take_mappings(struct arena *arena, struct buffer *extents);

void *arena_grow(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);

/* A copy with a NUL after it. */
char *arena_text(struct arena *arena, struct slice bytes);

/* Uninitialized bytes, aligned for pointers and 64-bit numbers. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    if (size >= arena->room)
        return arena_grow(arena, size);
    uint8_t *start = arena->next;
    const size_t taken = (size + 7) & ~(size_t)7;
    arena->next += taken;
    arena->room -= taken;
    return start;
}

static inline struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    uint8_t *copy = arena_alloc(arena, bytes.len);
    if (!copy)
        return slice_of("");
    slice_write(copy, bytes);
    return slice_at(copy, bytes.len);
}

static inline MUST_CHECK int arena_check(const struct arena *arena, struct error *err)
{
    return arena->failed ? error_no_memory(err) : 0;
}
