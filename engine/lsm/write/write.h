/* Changes to rows. The lsm_ functions are entries of struct store_ops. */
#pragma once

#include "engine/lsm/write/transaction.h"

MUST_CHECK int lsm_mutate(struct store *store, const char *table, const struct mutation *mutations,
                          size_t count, size_t *applied, struct call *call);
MUST_CHECK int lsm_mutate_atomically(struct store *store, const char *const *tables,
                                     const struct mutation *mutations, size_t count, struct call *call);
MUST_CHECK int lsm_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
                         struct admission *admission, struct call *call);
void lsm_release(struct store *store, struct admission *admission);
MUST_CHECK int lsm_move(struct store *store, const struct place *from, const struct place *to,
                        bool keep_target, struct call *call);
MUST_CHECK int lsm_sync(struct store *store, struct call *call);
