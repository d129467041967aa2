/* The schema by which scans and gets plan their filter. */
#pragma once

#include "engine/store.h"

/* A cluster hides a schema from users who may only read and write the table. It then has no families. */
static inline MUST_CHECK int scanner_read_schema(struct store *store, const char *table, struct arena *arena,
                                                 struct table_schema *schema, struct call *call)
{
    struct table_info info;
    const int rc = store_describe(store, table, arena, &info, call);
    *schema = rc == 0 ? info.schema : (struct table_schema){0};
    return rc == -EACCES ? 0 : rc;
}
