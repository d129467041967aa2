/* One atomic change. Its edits go straight into memstores, where its own reads see them, but with ticks that
 * no other reader has reached. Committing logs them as one record and then lets the readers' tick pass them.
 * The caller holds write_lock throughout. */
#pragma once

#include "engine/lsm/read/lookup.h"
#include "engine/lsm/state/lsm.h"

struct transaction {
    struct lsm *lsm;
    int64_t now;
    uint64_t edit_number; /* of its last edit */
    struct buffer
        *steps;       /* NULL if the edits are for a private table, and are neither logged nor taken back */
    size_t allowance; /* how much more it may read and write, in bytes */
    size_t record_bytes; /* at most */
    size_t grown_bytes;  /* in memstores */
};

/* A row of one family, as a transaction changes it. */
struct target {
    struct transaction *transaction;
    struct table *table;
    const struct family *family;
    struct slice row;
    uint64_t row_hash;
};

/* One that is `nonblocking` fails with EAGAIN rather than work for long. */
struct transaction transaction_begin_locked(struct lsm *lsm, int64_t now, bool nonblocking);

/* Takes from the allowance for one version or floor, with so many bytes of value. */
MUST_CHECK int transaction_spend(struct transaction *transaction, size_t value_bytes, struct error *err);

/* Commits if `rc` is 0, and takes the edits back if that or `rc` is a failure, which it returns. */
MUST_CHECK int transaction_end_locked(struct transaction *transaction, int rc, struct error *err);

/* The column in the active memstore; with NULL, the place of the row's floors. */
MUST_CHECK int target_column(const struct target *target, const struct slice *qualifier,
                             struct tree_column **column, struct error *err);
MUST_CHECK int target_add_floor(const struct target *target, struct tree_column *column, int64_t floor,
                                struct error *err);

/* `base` is as in memstore_add_put. */
MUST_CHECK int target_add_put(const struct target *target, struct tree_column *column,
                              const struct version *version, const struct edit *base, struct error *err);

static inline struct table_view target_view(const struct target *target)
{
    return (struct table_view){target->table, target->transaction->edit_number, target->transaction->now};
}
