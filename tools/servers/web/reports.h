/* Builds the bodies of the status page's HTTP responses. None of these functions reads a cell. */
#pragma once

#include "engine/store/store.h"

struct report {
    struct store *store;
    struct error_log *errors; /* This is NULL if the client may not see the errors. */
    struct call *call;
    struct arena arena;
    struct buffer out;
};

/* This describes a table as it is now. A disabled table may have no regions. */
struct table_overview {
    const char *name;
    struct table_info info;
    struct region_info *regions;
    size_t region_count;
};

MUST_CHECK int overview_tables(struct report *report, struct table_overview **out, size_t *count);

/* These functions write JSON for the page. The status changes from second to second. The tables cost more to
 * list, so the page asks for them less often. */
MUST_CHECK int report_status_json(struct report *report);
MUST_CHECK int report_tables_json(struct report *report);

/* Writes the metrics in Prometheus's text format. */
MUST_CHECK int report_metrics(struct report *report);
