#include "engine/base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

void *pages_new(size_t bytes)
{
    if (bytes != HUGE_PAGE_BYTES)
        return malloc(bytes);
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

void pages_free(void *pages, size_t bytes)
{
    if (bytes == HUGE_PAGE_BYTES)
        munmap(pages, bytes);
    else
        free(pages);
}
