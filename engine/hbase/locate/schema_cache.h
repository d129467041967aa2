/* Tables' schemas, as the master gives them, and what writes remember of them. */
#pragma once

#include "engine/hbase/rpc/retry.h"
#include "engine/model/schema.h"

/* What a write has to know of a table. The schema has its typed fields, but no settings. */
struct table_rules {
    const char *table;
    struct table_schema schema;
    bool hidden; /* the cluster shows the schema only to those who may change it, so here it is empty */
};

/* These two always ask the master. */
MUST_CHECK int table_read_descriptor(struct job *job, const char *table, struct arena *arena,
                                     const Pb__TableSchema **out);
MUST_CHECK int table_read_schema(struct job *job, const char *table, struct arena *arena,
                                 struct table_schema *out);

/* At most a second old, unless the master is away: data is served without it. */
MUST_CHECK int table_rules_get(struct job *job, const char *table, struct arena *arena,
                               struct table_rules *out);

/* The same for a read, which must not depend on the master. If that does not answer soon, or anything else
 * fails, the rules are those of a hidden schema. */
struct table_rules table_rules_for_reading(const struct job *job, const char *table, struct arena *arena);

/* Refuses an unknown family, but only after asking the master again, which may replace the rules. */
MUST_CHECK int table_rules_check_family(struct job *job, struct table_rules *rules, struct slice family,
                                        struct arena *arena);

/* The same for a table that takes no writes. */
MUST_CHECK int table_rules_check_writable(struct job *job, struct table_rules *rules, struct arena *arena);

MUST_CHECK int namespace_check_writable(struct slice namespace, struct error *err);

/* Of a family that the rules lack: a hidden one, which seems to keep everything. */
const struct family_schema *table_rules_family(const struct table_rules *rules, struct slice family);

static inline bool family_is_hidden(const struct family_schema *family)
{
    return family->name.len == 0;
}

/* Whether it is sure that no write pushes a version out, or lets one go that has aged. */
static inline bool family_has_no_limit(const struct family_schema *family)
{
    return !family_is_hidden(family) && family->versions == INT32_MAX && family->min_versions == 0;
}

/* ENOTSUP for a qualifier that HBase mishandles in this family. */
MUST_CHECK int family_check_qualifier(const struct family_schema *family, struct slice qualifier,
                                      struct error *err);

/* ENOTSUP if the family of one of the columns is such that a server could search for ever for a column that a
 * scan names, or for one of several that a Get names. */
MUST_CHECK int table_rules_check_named_columns(const struct table_rules *rules, const struct column *columns,
                                               size_t count, struct error *err);

/* Of one table, or with NULL of all. */
void tables_forget(struct cluster *cluster, const char *table);
