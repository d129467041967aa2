/* Sets and shows the settings of families and tables as users know them. Names may be in any letter case.
 *
 * A setting that only a cluster implements is still stored and shown, and a warning is added to `notices`
 * (which may be NULL). If such a setting would change what a read returns, only its default is accepted. A
 * refusal is EINVAL and changes nothing. Call schema_check after the last change. */
#pragma once

#include "engine/model/schema.h"

/* Returns the name as HBase spells it, or NULL if there is no such setting. */
const char *setting_name(enum setting_owner owner, struct slice name);

/* Returns true if this name, in this letter case, is a top-level setting and not a CONFIGURATION entry. */
bool setting_stands_alone(enum setting_owner owner, struct slice name);

/* Returns the name of the known setting with this index, or NULL past the last. */
const char *setting_name_at(enum setting_owner owner, size_t index);

/* These functions check and store a setting. They refuse an unknown name, and suggest a similar one. */
MUST_CHECK int family_set(struct family_schema *family, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);
MUST_CHECK int schema_set(struct table_schema *schema, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);

/* These functions store an entry of CONFIGURATION or METADATA, which may have any name. The entry counts as a
 * known setting only if its name has HBase's letter case. */
MUST_CHECK int family_configure(struct family_schema *family, struct slice name, struct slice value,
                                struct arena *arena, struct buffer *notices, struct error *err);
MUST_CHECK int schema_configure(struct table_schema *schema, struct slice name, struct slice value,
                                struct arena *arena, struct buffer *notices, struct error *err);

/* Puts a setting back to its default. It refuses a setting that was not given. */
MUST_CHECK int schema_unset(struct table_schema *schema, struct slice name, struct error *err);

/* Returns the value that was given, or else the default, or NULL if there is neither or the name is unknown.
 * A TTL is given in seconds or as "forever". family_set accepts the result. */
const char *family_setting(const struct family_schema *family, struct slice name);

/* Adds a family's setting as HBase's `describe` shows it, such as "86400 SECONDS (1 DAY)". family_set accepts
 * that form too. For a setting that `describe` leaves out, it adds nothing and returns false. */
bool family_describe_setting(const struct family_schema *family, const char *name, struct buffer *out);
