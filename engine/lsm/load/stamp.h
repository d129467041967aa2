/* Gives the cells of a bulk load their timestamps, where the table's older cells have to be taken into
 * account. It reads the load's file and the table side by side, which is many times faster than a put for
 * each cell. */
#pragma once

#include "engine/lsm/read/lookup.h"
#include "engine/lsm/state/lsm.h"

/* Writes a durable file in which each version of `loaded` is the newest of its column, with the floors that
 * write/apply.h requires. The times in `loaded` are relative to 0, and its family must have no MIN_VERSIONS.
 * `expiry_is_final` is as in struct load, and `out` is set as by file_writer_finish. */
MUST_CHECK int stamp_run(struct lsm *lsm, const struct table_view *view, const struct run *loaded,
                         bool expiry_is_final, struct arena *arena, struct run *out, struct call *call);
