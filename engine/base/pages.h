/* Allocates large pieces of memory. A piece of exactly HUGE_PAGE_BYTES comes straight from the kernel, as a
 * huge page if possible. It then takes one page fault instead of 512, and goes back to the kernel whichever
 * thread frees it. A pool takes its other large pieces from the kernel too, so that malloc keeps none of
 * them. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/slice.h"

#define HUGE_PAGE_BYTES (2 * MIB)

/* Keeps freed huge pages for reuse, since the kernel clears each one that it hands out. Any thread may use
 * it. */
struct page_pool {
    /* Counts the spare pages, and whatever the pool's users add for memory that they hold. */
    atomic_size_t held_bytes;
    size_t limit_bytes;   /* No page is kept that would take `held_bytes` past this limit. */
    pthread_mutex_t lock; /* Guards `spare`. */
    struct spare_page *spare;
};

/* Returns true if a piece of this size is a mapping of its own. Its size should then be whole pages. */
static inline bool pages_are_mapped(const struct page_pool *pool, size_t bytes)
{
    return bytes == HUGE_PAGE_BYTES || (pool && bytes >= 32 * KIB);
}

size_t page_bytes(void);

/* Returns NULL if memory ran out. The pool may be NULL. */
void *pages_new(struct page_pool *pool, size_t bytes);
void pages_free(struct page_pool *pool, void *pages, size_t bytes);

/* Gives the whole pages within `memory` back to the kernel, and returns their size. They then read as zeros,
 * or as the file that they map. */
size_t pages_discard(struct slice memory);

/* Gives the spare pages back to the kernel. */
void page_pool_trim(struct page_pool *pool);
