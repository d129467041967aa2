/* Allocates large blocks of memory. A block of exactly HUGE_PAGE_BYTES comes from mmap, as a huge page if
 * possible. It then costs one page fault instead of 512, and returns to the kernel whichever thread frees it.
 * With a pool, other large blocks come from mmap too, so that malloc does not retain them once freed. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/slice.h"

#define HUGE_PAGE_BYTES (2 * MIB)

/* Keeps freed huge pages for reuse, since the kernel must zero each new page. Any thread may use a pool. */
struct page_pool {
    /* The size of the spare pages. The pool's users also add the memory that they hold to this count. */
    atomic_size_t held_bytes;
    size_t limit_bytes;   /* No page is kept that would take `held_bytes` past this limit. */
    pthread_mutex_t lock; /* Guards `spare`. */
    struct spare_page *spare;
};

/* Returns true if a block of this size comes from mmap. The size should then be a whole number of pages. */
static inline bool pages_are_mapped(const struct page_pool *pool, size_t bytes)
{
    return bytes == HUGE_PAGE_BYTES || (pool && bytes >= 32 * KIB);
}

size_t page_bytes(void);

/* Allocates a block, or returns NULL if memory ran out. The pool may be NULL. */
void *pages_new(struct page_pool *pool, size_t bytes);
void pages_free(struct page_pool *pool, void *pages, size_t bytes);

/* Gives the whole pages within `memory` back to the kernel, and returns their size. They then read as zeros,
 * or as the file that they map. */
size_t pages_discard(struct slice memory);

/* Gives the spare pages back to the kernel. */
void page_pool_trim(struct page_pool *pool);
