/* The names of namespaces, tables, snapshots and families, by HBase's rules.
 * Inside the engine a table always goes by its full name, "namespace:table". */
#pragma once

#include "engine/base/error.h"
#include "engine/base/slice.h"

#define DEFAULT_NAMESPACE "default"
#define NAME_BYTES_MAX 255 /* of a namespace, a snapshot, or a table without its namespace */

struct table_name {
    char full[2 * NAME_BYTES_MAX + 2];
};

MUST_CHECK int namespace_name_check(struct slice name, struct error *err);
MUST_CHECK int snapshot_name_check(struct slice name, struct error *err);
MUST_CHECK int family_name_check(struct slice name, struct error *err);

/* From its two parts, or from "table" or "namespace:table" as people type it. Both check the name. */
MUST_CHECK int table_name_join(struct slice namespace, struct slice table, struct table_name *out,
                               struct error *err);
MUST_CHECK int table_name_parse(struct slice text, struct table_name *out, struct error *err);

/* These borrow from a full name. */
struct slice table_namespace(const char *full);
const char *table_base_name(const char *full);
const char *table_shown_name(const char *full); /* without "default:" */

/* Whether the two are the same ASCII keyword, in any letter case and whatever the locale. */
bool keywords_equal(struct slice a, struct slice b);

static inline bool keyword_is(struct slice word, const char *keyword)
{
    return keywords_equal(word, slice_of(keyword));
}
