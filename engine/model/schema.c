#include "engine/model/schema.h"

#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/model/names.h"
#include "engine/model/setting_rules.h"

#define FAMILIES_MAX 1000
#define SETTINGS_MAX 1000

/* A new array with room for one more item at `index`. The old one stays as it is, because a struct that was
 * copied by assignment may still point to it. */
static void *array_widen(const void *items, size_t count, size_t size, size_t index, struct arena *arena)
{
    uint8_t *wider = arena_zeroed(arena, count + 1, size);
    if (wider) {
        const struct slice old = slice_at(items, count * size);
        slice_write(slice_write(wider, slice_head(old, index * size)) + size, slice_tail(old, index * size));
    }
    return wider;
}

const char *settings_get(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++)
        if (strcmp(settings->items[i].name, name) == 0)
            return settings->items[i].value;
    return NULL;
}

int settings_put(struct settings *settings, struct slice name, struct slice value, struct arena *arena,
                 struct error *err)
{
    const struct setting setting = {arena_text(arena, name), arena_text(arena, value)};
    if (!setting.name || !setting.value)
        return error_no_memory(err);
    size_t index = 0;
    while (index < settings->count && strcmp(settings->items[index].name, setting.name) < 0)
        index++;
    if (index == settings->count || strcmp(settings->items[index].name, setting.name) != 0) {
        if (settings->count >= SETTINGS_MAX)
            return error_set(err, -EFBIG, "there are more settings than the limit of %d", SETTINGS_MAX);
        struct setting *items = array_widen(settings->items, settings->count, sizeof *items, index, arena);
        if (!items)
            return error_no_memory(err);
        *settings = (struct settings){items, settings->count + 1};
    }
    settings->items[index] = setting;
    return 0;
}

bool settings_remove(struct settings *settings, struct slice name)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (!slice_is(name, settings->items[i].name))
            continue;
        settings->count--;
        memmove(&settings->items[i], &settings->items[i + 1], (settings->count - i) * sizeof(struct setting));
        return true;
    }
    return false;
}

static struct settings settings_copy(const struct settings *from, struct arena *arena)
{
    struct setting *items = from->count > 0 ? ARENA_NEW(arena, struct setting, from->count) : NULL;
    for (size_t i = 0; items && i < from->count; i++) {
        items[i].name = arena_text(arena, slice_of(from->items[i].name));
        items[i].value = arena_text(arena, slice_of(from->items[i].value));
    }
    return (struct settings){items, items ? from->count : 0};
}

void schema_init(struct table_schema *schema)
{
    *schema = (struct table_schema){0};
    schema_derive_fields(schema);
}

int schema_copy(struct table_schema *to, const struct table_schema *from, struct arena *arena,
                struct error *err)
{
    struct table_schema copy = *from;
    copy.settings = settings_copy(&from->settings, arena);
    copy.families =
        from->family_count > 0 ? ARENA_NEW(arena, struct family_schema, from->family_count) : NULL;
    for (size_t i = 0; copy.families && i < from->family_count; i++) {
        copy.families[i] = from->families[i];
        copy.families[i].name.data = (const uint8_t *)arena_text(arena, from->families[i].name);
        copy.families[i].settings = settings_copy(&from->families[i].settings, arena);
    }
    const int rc = arena_check(arena, err);
    if (rc == 0)
        *to = copy;
    return rc;
}

int schema_check(const struct table_schema *schema, struct error *err)
{
    if (schema->family_count == 0)
        return error_set(err, -EINVAL, "a table needs at least one family");
    for (size_t i = 0; i < schema->family_count; i++) {
        const struct family_schema *family = &schema->families[i];
        if (family->min_versions > family->versions)
            return error_set(err, -EINVAL,
                             "family '%s': MIN_VERSIONS (%" PRIu32 ") cannot be above VERSIONS (%" PRIu32 ")",
                             SHOWN(family->name), family->min_versions, family->versions);
    }
    return 0;
}

struct family_schema *schema_family(const struct table_schema *schema, struct slice name)
{
    for (size_t i = 0; i < schema->family_count; i++)
        if (slice_equal(schema->families[i].name, name))
            return &schema->families[i];
    return NULL;
}

int schema_add_family(struct table_schema *schema, struct slice name, struct arena *arena,
                      struct family_schema **family, struct error *err)
{
    *family = schema_family(schema, name);
    if (*family)
        return 0;
    const int rc = family_name_check(name, err);
    if (rc < 0)
        return rc;
    if (schema->family_count >= FAMILIES_MAX)
        return error_set(err, -EFBIG, "there are more families than the limit of %d", FAMILIES_MAX);

    size_t index = 0;
    while (index < schema->family_count && slice_compare(schema->families[index].name, name) < 0)
        index++;
    const char *text = arena_text(arena, name);
    struct family_schema *families =
        array_widen(schema->families, schema->family_count, sizeof *families, index, arena);
    if (!text || !families)
        return error_no_memory(err);
    schema->families = families;
    schema->family_count++;
    *family = &families[index];
    (*family)->name = slice_at(text, name.len);
    family_derive_fields(*family);
    return 0;
}

int schema_remove_family(struct table_schema *schema, const char *table, struct slice name, struct error *err)
{
    struct family_schema *family = schema_family(schema, name);
    if (!family)
        return schema_no_family(schema, table, name, err);
    schema->family_count--;
    memmove(family, family + 1, (size_t)(schema->families + schema->family_count - family) * sizeof *family);
    return 0;
}

int schema_no_family(const struct table_schema *schema, const char *table, struct slice name,
                     struct error *err)
{
    struct buffer known = {0};
    for (size_t i = 0; i < schema->family_count; i++) {
        buffer_add_text(&known, i > 0 ? ", " : "");
        escape(&known, schema->families[i].name, ESCAPE_FIELD);
    }
    error_describe(err, -EINVAL, REASON_NO_FAMILY, "table %s has no family '%s'; it has %s",
                   table_shown_name(table), SHOWN(name), buffer_text(&known));
    buffer_free(&known);
    return -EINVAL;
}

int family_restore_setting(struct family_schema *family, struct slice name, struct slice value,
                           struct arena *arena, struct error *err)
{
    const int rc = settings_put(&family->settings, name, value, arena, err);
    family_derive_fields(family);
    return rc;
}

int schema_restore_setting(struct table_schema *schema, struct slice name, struct slice value,
                           struct arena *arena, struct error *err)
{
    const int rc = settings_put(&schema->settings, name, value, arena, err);
    schema_derive_fields(schema);
    return rc;
}
