/* Long work on a table, as others see it.
 *
 * A claim gives its holder the table's name, schema, regions and existing runs: nobody else changes them,
 * though a flush may still add runs. The holder may also close the table, which makes its writers wait. */
#pragma once

#include "engine/lsm/state/lsm.h"

struct table_lock {
    uint64_t table_id;
    bool blocks_writers;
    struct call
        *background_call; /* background work is cancelled through this when anyone else wants the table */
    struct table_lock *prev, *next;
};

/* Waits for the table to be free. `table` gets it as it then is, with a reference. */
MUST_CHECK int table_lock_take(struct lsm *lsm, const char *name, struct table_lock *table_lock,
                               struct table **table, struct call *call);

/* For background work: returns false if the table is claimed, or the store is stopping. */
bool table_lock_try(struct lsm *lsm, uint64_t table_id, struct table_lock *table_lock, struct call *call);

void table_lock_block_writers(struct lsm *lsm, struct table_lock *table_lock);
void table_lock_release(struct lsm *lsm, struct table_lock *table_lock);
bool table_lock_blocks_writers_locked(const struct lsm *lsm, uint64_t table_id);
