/* Fetches the schemas of tables from the master, and caches what reads and writes need of them. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/model/schema.h"

/* The rules are what a write has to know of a table. Their schema has the typed fields, but no settings. */
struct table_rules {
    const char *table;
    struct table_schema schema;
    /* The schema is empty, because the cluster shows it only to users who may change it. */
    bool hidden;
};

/* These two functions bypass the cache, and always ask the master. */
MUST_CHECK int table_read_descriptor(struct rpc_context *rpc, const char *table, struct arena *arena,
                                     const Pb__TableSchema **out);
MUST_CHECK int table_read_schema(struct rpc_context *rpc, const char *table, struct arena *arena,
                                 struct table_schema *out);

/* Gets rules that are at most a second old. While the master is unreachable, older ones are used, because the
 * region servers go on serving data. */
MUST_CHECK int table_rules_get(struct rpc_context *rpc, const char *table, struct arena *arena,
                               struct table_rules *out);

/* Gets the rules for a read, which must not depend on the master. If the master does not answer soon, or
 * anything else fails, this returns the rules of a hidden schema. */
struct table_rules table_rules_for_reading(const struct rpc_context *rpc, const char *table,
                                           struct arena *arena);

/* Refuses an unknown family. Before it does, it asks the master again, and may replace `rules`. */
MUST_CHECK int table_rules_check_family(struct rpc_context *rpc, struct table_rules *rules,
                                        struct slice family, struct arena *arena);

/* Refuses a table that takes no writes. Before it does, it asks the master again, and may replace `rules`. */
MUST_CHECK int table_rules_check_writable(struct rpc_context *rpc, struct table_rules *rules,
                                          struct arena *arena);

MUST_CHECK int namespace_check_writable(struct slice namespace, struct error *err);

/* Returns the family's schema. A family that the rules lack counts as hidden, and seems to keep everything.
 */
const struct family_schema *table_rules_family(const struct table_rules *rules, struct slice family);

static inline bool family_is_hidden(const struct family_schema *family)
{
    return family->name.len == 0;
}

/* Returns true if it is certain that no write pushes a version out, or releases one that MIN_VERSIONS kept.
 */
static inline bool family_has_no_limit(const struct family_schema *family)
{
    return !family_is_hidden(family) && family->versions == INT32_MAX && family->min_versions == 0;
}

/* Fails with ENOTSUP for a qualifier that HBase mishandles in this family. */
MUST_CHECK int family_check_qualifier(const struct family_schema *family, struct slice qualifier,
                                      struct error *err);

/* Fails with ENOTSUP if one of the columns is in a family where a server could search for it forever. That
 * can happen to a scan that names a column, and to a Get that names several. */
MUST_CHECK int table_rules_check_named_columns(const struct table_rules *rules, const struct column *columns,
                                               size_t count, struct error *err);

/* Drops the cached rules of one table, or of all if `table` is NULL. */
void schema_cache_forget(struct cluster *cluster, const char *table);
