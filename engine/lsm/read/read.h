/* Gets and cursors at a given view of a table, for use inside the store. */
#pragma once

#include "engine/lsm/read/lookup.h"
#include "engine/lsm/state/lsm.h"

/* Reads the rows as lsm_get does, but from the view `at` unless that is NULL. */
MUST_CHECK int lsm_get_at(struct lsm *lsm, const char *table, const struct table_view *at, size_t count,
                          const struct selection *selection, struct arena *arena, struct row *rows,
                          int64_t *valid_ms, struct call *call);
/* Opens a cursor, which takes its own reference to the view's table. It does not check that the table is
 * enabled. */
MUST_CHECK int cursor_open_at(struct lsm *lsm, const struct table_view *view, const struct scan *scan,
                              struct cursor **out, struct error *err);

/* Returns a view of the table as it is now. Load the table from the catalog before calling this: a table
 * loaded later may have files that lack versions which this read point and time should show. */
static inline struct table_view table_view_now(struct lsm *lsm, struct table *table)
{
    const uint64_t read_point = atomic_load_explicit(&lsm->writer.read_point, memory_order_acquire);
    return (struct table_view){table, read_point, lsm_now(lsm)};
}

/* Results are valid only this long while the clock is provisional: it may step back and revive cells. */
#define PROVISIONAL_VALIDITY_MS 1000

/* Returns for how long a result stays true if nobody writes. */
static inline int64_t validity_ms(struct lsm *lsm, int64_t valid_until)
{
    const int64_t most = atomic_load(&lsm->clock.provisional) ? PROVISIONAL_VALIDITY_MS : NEVER;
    return valid_until == NEVER ? most : MIN(MAX(valid_until - lsm_now(lsm), 0), most);
}
