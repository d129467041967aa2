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

/* The settings that were given, ordered by name. A store has to keep only these. The typed fields of a schema
 * are derived from them, and hold the default where no setting was given. */
struct settings {
    struct setting *items;
    size_t count;
};

/* The embedded store keeps these numbers in its files. It uses snappy in place of HBase's other codecs. */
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

/* Returns false if there is no such setting. */
bool settings_remove(struct settings *settings, struct slice name);

/* Returns a deep copy. Call arena_check to learn whether it is complete. */
struct settings settings_copy(const struct settings *from, struct arena *arena);
