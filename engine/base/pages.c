#include "engine/base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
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

void *pages_new(struct page_pool *pool, size_t bytes)
{
    if (bytes != HUGE_PAGE_BYTES)
        return malloc(bytes);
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
    if (bytes != HUGE_PAGE_BYTES) {
        free(pages);
    } else if (!pool || atomic_load(&pool->held_bytes) + bytes > pool->limit_bytes) {
        munmap(pages, bytes);
    } else {
        struct spare_page *page = pages;
        pthread_mutex_lock(&pool->lock);
        LL_PREPEND(pool->spare, page);
        atomic_fetch_add(&pool->held_bytes, bytes);
        pthread_mutex_unlock(&pool->lock);
    }
}

void page_pool_trim(struct page_pool *pool)
{
    for (struct spare_page *page; (page = take_spare(pool));)
        munmap(page, HUGE_PAGE_BYTES);
}
