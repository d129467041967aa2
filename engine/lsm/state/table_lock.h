/* Long work on a table, as others see it.
 *
 * A claim gives its holder the table's name, schema, regions and existing runs: nobody else changes them,
 * though a flush may still add runs. The holder may also close the table, which makes its writers wait. */
#pragma once

#include "engine/lsm/state/lsm.h"

struct claim {
    uint64_t table_id;
    bool closed;
    struct call *yielding; /* background work is cancelled through this when anyone else wants the table */
    struct claim *prev, *next;
};

/* Waits for the table to be free. `table` gets it as it then is, with a reference. */
MUST_CHECK int claim_take(struct lsm *lsm, const char *name, struct claim *claim, struct table **table,
                          struct call *call);

/* For background work: returns false if the table is claimed, or the store is stopping. */
bool claim_try(struct lsm *lsm, uint64_t table_id, struct claim *claim, struct call *call);

void claim_close_table(struct lsm *lsm, struct claim *claim);
void claim_release(struct lsm *lsm, struct claim *claim);
bool table_is_closed_locked(const struct lsm *lsm, uint64_t table_id);
