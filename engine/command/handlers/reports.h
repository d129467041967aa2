/* Texts that describe a store. Each function adds whole lines to `out`. `table` is a full name. */
#pragma once

#include "engine/store/store.h"

/* Adds the `create` command that would recreate the table. */
MUST_CHECK int report_schema(struct store *store, const char *table, struct buffer *out, struct call *call);

/* Adds a header and then one line for each region, with tabs between the fields. */
MUST_CHECK int report_regions(struct store *store, const char *table, struct buffer *out, struct call *call);

/* Adds the store's status as "name value" lines. */
MUST_CHECK int report_status(struct store *store, struct buffer *out, struct call *call);

/* Adds one screen of examples for the users of a mount. */
void report_help(struct buffer *out);
