#include "engine/model/setting_list.h"

#define SETTINGS_MAX 1000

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
        struct setting *items =
            arena_widen_array(arena, settings->items, settings->count, sizeof *items, index);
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

struct settings settings_copy(const struct settings *from, struct arena *arena)
{
    struct setting *items = from->count > 0 ? ARENA_NEW(arena, struct setting, from->count) : NULL;
    for (size_t i = 0; items && i < from->count; i++) {
        items[i].name = arena_text(arena, slice_of(from->items[i].name));
        items[i].value = arena_text(arena, slice_of(from->items[i].value));
    }
    return (struct settings){items, items ? from->count : 0};
}
