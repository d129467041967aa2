/* Renaming cells and rows. */
#pragma once

#include "engine/lsm/write/transaction.h"

struct move {
    const struct place *from;
    const struct place *to;
    struct table *from_table;
    struct table *to_table;
    bool keep_target;
};

/* As store_move describes it. */
MUST_CHECK int move_apply(struct transaction *transaction, const struct move *move, struct error *err);
