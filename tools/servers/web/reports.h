/* What the server's addresses answer with. Nothing here reads a cell. */
#pragma once

#include "engine/store/store.h"

struct report {
    struct store *store;
    struct error_log *errors; /* NULL withholds them */
    struct call *call;
    struct arena arena;
    struct buffer out;
};

/* A table as it stands. A disabled one may have no regions. */
struct table_overview {
    const char *name;
    struct table_info info;
    struct region_info *regions;
    size_t region_count;
};

MUST_CHECK int overview_tables(struct report *report, struct table_overview **out, size_t *count);

/* JSON for the page: what changes from second to second, and the tables, which cost more to ask for. */
MUST_CHECK int report_status_json(struct report *report);
MUST_CHECK int report_tables_json(struct report *report);

/* Prometheus's text format. */
MUST_CHECK int report_metrics(struct report *report);
