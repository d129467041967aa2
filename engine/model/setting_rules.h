/* The one table of settings: what each takes, its default, and the typed field that it feeds. It serves
 * schema.c and settings.c. */
#pragma once

#include "engine/model/settings.h"

#define TTL_FOREVER_SECONDS INT32_MAX

enum setting_kind {
    SETTING_NUMBER,
    SETTING_SIZE,
    SETTING_SECONDS,
    SETTING_MILLISECONDS,
    SETTING_BOOLEAN,
    SETTING_CHOICE,
    SETTING_TEXT,
};

enum setting_field {
    FIELD_NONE, /* kept and shown, but a data directory has no use for it */
    FIELD_ONLY_DEFAULT,
    FIELD_VERSIONS,
    FIELD_MIN_VERSIONS,
    FIELD_TTL,
    FIELD_COMPRESSION,
    FIELD_BLOOM,
    FIELD_BLOCK_BYTES,
    FIELD_BLOCK_CACHE,
    FIELD_IN_MEMORY,
    FIELD_MAX_FILE_BYTES,
    FIELD_FLUSH_BYTES,
    FIELD_MAJOR_PERIOD,
    FIELD_COMPACTION_MIN,
    FIELD_DURABILITY,
    FIELD_READ_ONLY,
    FIELD_COMPACTION_ENABLED,
    FIELD_SPLIT_ENABLED,
};

struct setting_rule {
    const char *name;
    enum setting_kind kind;
    enum setting_field field;
    const char *fallback; /* the default as it would be stored, or NULL */
    int64_t min;
    int64_t max;
    const char *const *choices; /* ends with NULL */
};

/* NULL past the last, or for an unknown name. */
const struct setting_rule *setting_rule_at(enum setting_owner owner, size_t index);
const struct setting_rule *setting_rule_find(enum setting_owner owner, struct slice name);

/* Reads a value as a number, which for a choice is its index. It does not check the range. */
MUST_CHECK bool setting_parse(const struct setting_rule *rule, struct slice value, int64_t *number);

/* Whether a data directory does what this value asks. */
bool setting_takes_effect(const struct setting_rule *rule, int64_t number);

/* Sets the typed fields from the settings. A value that cannot be read counts as the default. */
void family_derive_fields(struct family_schema *family);
void schema_derive_fields(struct table_schema *schema);

/* Adds a span of time in words, such as "1 DAY 2 HOURS". */
void setting_spell_seconds(struct buffer *out, int64_t seconds);
