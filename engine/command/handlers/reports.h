/* Texts that describe a store. Each function adds whole lines to `out`. A table goes by its full name. */
#pragma once

#include "engine/store/store.h"

/* The `create` command that makes the table again. */
MUST_CHECK int report_schema(struct store *store, const char *table, struct buffer *out, struct call *call);

/* A header, then a region a line, separated by tabs. */
MUST_CHECK int report_regions(struct store *store, const char *table, struct buffer *out, struct call *call);

/* "name value" lines. */
MUST_CHECK int report_status(struct store *store, struct buffer *out, struct call *call);

/* One screen of examples for the users of a mount. */
void report_help(struct buffer *out);
