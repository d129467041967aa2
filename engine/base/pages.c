#include "engine/base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

struct spare_page {
    struct spare_page *next;
};

static struct spare_page *take_spare(struct page_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct spare_page *page = pool->spare;
    if (page) {
        pool->spare = page->next;
        atomic_fetch_sub(&pool->held_bytes, HUGE_PAGE_BYTES);
    }
    pthread_mutex_unlock(&pool->lock);
    return page;
}

size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Asks the kernel to back a large block with huge pages, which saves page faults on first use. */
static void *with_huge_pages(uint8_t *memory, size_t bytes)
{
    if (memory && bytes > HUGE_PAGE_BYTES)
        madvise(memory - (uintptr_t)memory % page_bytes(), bytes, MADV_HUGEPAGE);
    return memory;
}

void *pages_new(struct page_pool *pool, size_t bytes)
{
    if (!pages_are_mapped(pool, bytes))
        return with_huge_pages(malloc(bytes), bytes);
    if (bytes != HUGE_PAGE_BYTES) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (bytes < HUGE_PAGE_BYTES ? MAP_POPULATE : 0);
        void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
        return pages == MAP_FAILED ? NULL : with_huge_pages(pages, bytes);
    }
    struct spare_page *spare = pool ? take_spare(pool) : NULL;
    if (spare)
        return spare;
    /* A huge page must be aligned, so twice as much is mapped and the ends are cut off. */
    uint8_t *mapped = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    const size_t before = bytes - (uintptr_t)mapped % bytes;
    munmap(mapped, before);
    if (before < bytes)
        munmap(mapped + before + bytes, bytes - before);
    madvise(mapped + before, bytes, MADV_HUGEPAGE);
    return mapped + before;
}

void pages_free(struct page_pool *pool, void *pages, size_t bytes)
{
    if (!pages_are_mapped(pool, bytes)) {
        free(pages);
    } else if (!pool || bytes != HUGE_PAGE_BYTES ||
               atomic_load(&pool->held_bytes) + bytes > pool->limit_bytes) {
        munmap(pages, bytes);
    } else {
        struct spare_page *page = pages;
        pthread_mutex_lock(&pool->lock);
        LL_PREPEND(pool->spare, page);
        atomic_fetch_add(&pool->held_bytes, bytes);
        pthread_mutex_unlock(&pool->lock);
    }
}

size_t pages_discard(struct slice memory)
{
    const size_t page = page_bytes();
    memory = slice_tail(memory, MIN(-(uintptr_t)memory.data % page, memory.len));
    const size_t bytes = memory.len / page * page;
    return bytes > 0 && madvise((void *)memory.data, bytes, MADV_DONTNEED) == 0 ? bytes : 0;
}

void page_pool_trim(struct page_pool *pool)
{
    for (struct spare_page *page; (page = take_spare(pool));)
        munmap(page, HUGE_PAGE_BYTES);
}
