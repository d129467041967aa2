/* Sets and shows the settings of families and tables as users know them. Names may be in any letter case.
 *
 * A setting of HBase's that a data directory does not act on is kept and shown. A line that says so is added
 * to `notices`, unless that is NULL. A setting that would change what a read returns is accepted only with
 * its default value. A refusal is EINVAL and changes nothing. Call schema_check after the last change. */
#pragma once

#include "engine/model/schema.h"

/* Returns the name as HBase spells it, or NULL if there is no such setting. */
const char *setting_name(enum setting_owner owner, struct slice name);

/* Returns true if HBase takes exactly this name as a setting by itself, and not inside CONFIGURATION. */
bool setting_stands_alone(enum setting_owner owner, struct slice name);

/* Returns the name of the known setting with this index, or NULL past the last. */
const char *setting_name_at(enum setting_owner owner, size_t index);

/* These functions check a value and keep it. They refuse an unknown name, and suggest a similar one. */
MUST_CHECK int family_set(struct family_schema *family, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);
MUST_CHECK int schema_set(struct table_schema *schema, struct slice name, struct slice value,
                          struct arena *arena, struct buffer *notices, struct error *err);

/* These functions keep an entry of CONFIGURATION or METADATA, which may have any name. The entry counts as a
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
