/* A table lock lets long work, such as a compaction or an alter, rely on the table's name, schema, regions
 * and existing runs. Only the holder may change these, though a flush may still add runs. Reads and writes go
 * on, unless the holder blocks the writers. */
#pragma once

#include "engine/lsm/state/lsm.h"

struct table_lock {
    uint64_t table_id;
    bool blocks_writers;
    /* If background work holds the lock, this call is cancelled when anyone else wants the table. */
    struct call *background_call;
    struct table_lock *prev, *next;
};

/* Waits for the lock and takes it. `table` gets the current table, with a reference. */
MUST_CHECK int table_lock_take(struct lsm *lsm, const char *name, struct table_lock *table_lock,
                               struct table **table, struct call *call);

/* Takes the lock for background work. Returns false if the table is locked or the store is stopping. */
bool table_lock_try(struct lsm *lsm, uint64_t table_id, struct table_lock *table_lock, struct call *call);

void table_lock_block_writers(struct lsm *lsm, struct table_lock *table_lock);
void table_lock_release(struct lsm *lsm, struct table_lock *table_lock);
bool table_lock_blocks_writers_locked(const struct lsm *lsm, uint64_t table_id);
