/* The settings of a family, table or namespace as a store keeps them: a list of names and values. */
#pragma once

#include "engine/base/arena.h"

enum setting_owner {
    SETTING_OF_FAMILY,
    SETTING_OF_TABLE,
};

/* A setting is text, spelt as HBase stores it: VERSIONS => 3, TTL => 86400. */
struct setting {
    const char *name;
    const char *value;
};

/* The settings that were given explicitly, ordered by name. A store needs to save only these. A schema's
 * other fields, such as `versions`, are derived from them, and hold the default for a missing setting. */
struct settings {
    struct setting *items;
    size_t count;
};

/* The embedded store writes these numbers to its files. It uses snappy for HBase's other codecs. */
enum compression {
    COMPRESSION_NONE,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
};

enum bloom_kind {
    BLOOM_NONE,
    BLOOM_ROW,
    BLOOM_ROWCOL,
};

/* Returns the value of a setting, or NULL if it was not given. */
const char *settings_get(const struct settings *settings, const char *name);
MUST_CHECK int settings_put(struct settings *settings, struct slice name, struct slice value,
                            struct arena *arena, struct error *err);

/* Removes a setting, or returns false if it is not in the list. */
bool settings_remove(struct settings *settings, struct slice name);

/* Returns a deep copy. Use arena_check to detect a failed allocation. */
struct settings settings_copy(const struct settings *from, struct arena *arena);
