/* The schema by which scans and gets plan their filter. */
#pragma once

#include "engine/store.h"

/* A cluster hides a schema from users who may only read and write the table. It then has no families. */
static inline MUST_CHECK int scanner_read_schema(struct store *store, const char *table, struct arena *arena,
                                                 struct table_schema *schema, struct call *call)
{
    struct table_info info = {0};
    const int rc = store_describe_if_shown(store, table, arena, &info, call);
    *schema = info.schema;
    return rc;
}
