/* The settings of families and tables as users give and see them. Names are taken in any letter case.
 *
 * One of HBase's settings that a data directory has no use for is kept and shown, and a line that says so is
 * added to `notices` unless that is NULL. One that would change what a read returns is taken only at its
 * default. A refusal is EINVAL and changes nothing. After a run of changes, call schema_check. */
#pragma once

#include "engine/model/schema.h"

enum setting_owner {
    SETTING_OF_FAMILY,
    SETTING_OF_TABLE,
};

/* The name as HBase spells it, or NULL if there is no such setting. */
const char *setting_name(enum setting_owner owner, struct slice name);

/* The known names in turn, then NULL. */
const char *setting_name_at(enum setting_owner owner, size_t index);

/* Checks the value and keeps it. An unknown name is refused, with the nearest known one. */
MUST_CHECK int family_set(struct family_schema *family, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);
MUST_CHECK int schema_set(struct table_schema *schema, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);

/* The same for an entry of CONFIGURATION or METADATA, which may have any name. Here a name in another
 * letter case than HBase's is not the setting. */
MUST_CHECK int family_configure(struct family_schema *family, struct slice name, struct slice value,
                                struct arena *arena, struct buffer *notices, struct error *err);
MUST_CHECK int schema_configure(struct table_schema *schema, struct slice name, struct slice value,
                                struct arena *arena, struct buffer *notices, struct error *err);

/* Puts a setting back to its default. One that was not given is refused. */
MUST_CHECK int schema_unset(struct table_schema *schema, struct slice name, struct error *err);

/* The value that was given, or else the default; NULL for an unknown name or where there is neither. A TTL is
 * seconds or "forever". family_set takes it back. */
const char *family_setting(const struct family_schema *family, struct slice name);

/* Adds a family's setting as HBase's `describe` shows it, such as "86400 SECONDS (1 DAY)". family_set takes
 * that back too. It adds nothing, and returns false, for a setting that `describe` leaves out. */
bool family_describe_setting(const struct family_schema *family, const char *name, struct buffer *out);
