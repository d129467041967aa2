/* A memstore is retired when the catalog drops it, usually after a flush. A scan that began earlier still
 * reads it, and a paused scan may do so for days. Retired memstores count against the writers' share of
 * memory, and are spilled when the writers need it.
 *
 * Spilling writes a memstore's pages to a nameless file, and maps that at the same addresses. Readers notice
 * nothing, not even those that hold pointers into it, and the kernel may now evict the pages. Any thread may
 * call these functions. */
#pragma once

#include "engine/base/pages.h"
#include "engine/lsm/disk/disk.h"

struct memstore;
struct tree_column;

/* The pool holds what all the memstores of a store share. */
struct memstore_pool {
    struct page_pool pages;
    atomic_size_t retired_bytes; /* The size of the retired memstores that still wait to be spilled. */
    atomic_size_t mapped_bytes;  /* Readers have paged about this much back in from spill files. */
    pthread_mutex_t lock;        /* Guards the list. */
    struct memstore *retired;    /* The oldest comes first. The list holds no references. */
};

/* The part of a memstore that only retired.c uses. */
struct retirement {
    atomic_bool spilled;
    atomic_uint unmappings_left; /* Unmap the memstore's pages in this many more calls of unmap_pages. */
    struct buffer extents;       /* The pages that were taken from the arena, as an array of struct slice. */
    size_t spilled_extents;      /* This many extents, from the first on, are in the spill file. */
    size_t spilled_bytes;

    /* The pool's lock guards these. */
    bool spill_tried;
    struct memstore *prev, *next;
};

/* Adds a memstore to the pool's retired list. The memstore must never be written to again. */
void memstore_retire(struct memstore *memstore);

/* Takes a memstore off the retired list and unmaps its extents. Only the last memstore_unref calls this. */
void memstore_end_retirement(struct memstore *memstore);

/* Spills the oldest retired memstore. Returns 1, or 0 if none is left. After a failure that memstore stays in
 * memory, but no longer makes writers wait. `number` is an unused file number. */
MUST_CHECK int retired_spill_oldest(struct memstore_pool *pool, struct disk *disk, uint64_t number,
                                    struct error *err);

/* Call this before reading columns of a spilled memstore. It estimates the pages that the read will map, and
 * unmaps spilled pages once their total passes a limit. */
void memstore_note_spilled_read(struct memstore *memstore, const struct tree_column *const *columns,
                                unsigned count);

/* Unmaps the pages of all spilled memstores. Readers page them in again as needed. */
void retired_unmap_all(struct memstore_pool *pool);
