/* What the files of libcellfs share. */
#pragma once

#include "engine/store/store.h"
#include "tools/library/cellfs.h"

struct cellfs_store {
    struct store *store;
    char options[]; /* cut at its commas; the store borrows from it */
};

/* Every public call that can fail ends here. Returns `rc`, and keeps a failure's cause for cellfs_error. */
int library_result(int rc, const struct error *err);

/* store_mutate, for a table named as the caller typed it. It ends in library_result. */
int library_mutate(struct cellfs_store *store, const char *table, const struct mutation *mutations,
                   size_t count, size_t *applied);

static inline struct slice slice_from(struct cellfs_bytes bytes)
{
    return slice_at(bytes.data, bytes.size);
}
