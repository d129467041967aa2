/* Makes the keys for the term autokey, such as 1714558830123-5f3a91c2-000000000001. A key has the time of the
 * import, a random number that tells simultaneous imports apart, and the number of the row. */
#pragma once

#include "engine/store/store.h"

#define AUTOKEY_PREFIX_BYTES (sizeof "1714558830123-5f3a91c2-" - 1)

/* All keys of one import begin with this prefix. */
struct autokey {
    char prefix[AUTOKEY_PREFIX_BYTES + 1];
};

/* Chooses a prefix that sorts after those of the table's earlier imports. */
MUST_CHECK int autokey_choose(struct store *store, const char *table, struct autokey *out, struct call *call);

/* Returns the key of the row `number`. If memory ran out, arena_check reports that. */
struct slice autokey_make(const struct autokey *autokey, uint64_t number, struct arena *arena);
