/* Renames cells and rows. */
#pragma once

#include "engine/lsm/write/transaction.h"

struct move {
    const struct place *from;
    const struct place *to;
    struct table *from_table;
    struct table *to_table;
    bool keep_target;
};

/* Moves a cell or a row, as store_move describes. */
MUST_CHECK int move_apply(struct transaction *transaction, const struct move *move, struct error *err);
