/* Lists the keys of the rows that scan terms select, as the table was at one moment. One thread at a time may
 * use a listing. The calls may block, and ignore `no_wait`. */
#pragma once

#include "engine/terms/scan_terms.h"

struct selected_keys;

MUST_CHECK int selected_keys_open(struct store *store, const char *table, const char *terms,
                                  struct selected_keys **out, struct call *call);

/* Returns 1 with a key, which is borrowed until the next call, or 0 at the end. */
MUST_CHECK int selected_keys_next(struct selected_keys *keys, struct slice *key, struct call *call);
void selected_keys_close(struct selected_keys *keys);
