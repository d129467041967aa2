#include "engine/hbase_protocol/descriptor.h"

#include <strings.h>

struct pairs {
    Pb__Pair **items;
    size_t count;
};

/* HBase keeps the settings of a table or of a family in these two lists. */
struct lists {
    struct pairs attributes;
    struct pairs configuration;
};

#define LISTS_OF(message)                                                                                    \
    ((struct lists){{(message)->settings, (message)->n_settings},                                            \
                    {(message)->configuration, (message)->n_configuration}})

/* Returns item `index` of the two lists joined, or NULL. Attributes come last, so that they override. */
static const Pb__Pair *pair_at(struct lists lists, size_t index)
{
    if (index < lists.configuration.count)
        return lists.configuration.items[index];
    index -= lists.configuration.count;
    return index < lists.attributes.count ? lists.attributes.items[index] : NULL;
}

/* ---- From a descriptor ---- */

static bool is_switched_on(const struct family_schema *family, const char *name)
{
    const char *value = settings_get(&family->settings, name);
    return value && strcasecmp(value, "false") != 0;
}

static int restore_family(struct table_schema *schema, const Pb__FamilySchema *message, struct arena *arena,
                          struct error *err)
{
    /* For these settings HBase's defaults differ from ours. */
    static const struct setting defaults[] = {{"COMPRESSION", "NONE"}, {"BLOCKSIZE", "65536"}};
    struct family_schema *family;
    int rc = schema_add_family(schema, wire_slice(message->name), arena, &family, err);
    for (size_t i = 0; rc == 0 && i < COUNT_OF(defaults); i++)
        rc = family_restore_setting(family, slice_of(defaults[i].name), slice_of(defaults[i].value), arena,
                                    err);
    const Pb__Pair *pair;
    for (size_t i = 0; rc == 0 && (pair = pair_at(LISTS_OF(message), i)); i++)
        rc = family_restore_setting(family, wire_slice(pair->name), wire_slice(pair->value), arena, err);
    if (rc < 0)
        return rc;
    family->keeps_deleted = is_switched_on(family, "KEEP_DELETED_CELLS");
    family->new_version_behavior = is_switched_on(family, "NEW_VERSION_BEHAVIOR");
    family->mob = is_switched_on(family, "IS_MOB");
    return 0;
}

int descriptor_to_schema(const Pb__TableSchema *descriptor, struct table_schema *out, struct arena *arena,
                         struct error *err)
{
    int rc = 0;
    schema_init(out);
    for (size_t i = 0; rc == 0 && i < descriptor->n_families; i++)
        rc = restore_family(out, descriptor->families[i], arena, err);
    const Pb__Pair *pair;
    for (size_t i = 0; rc == 0 && (pair = pair_at(LISTS_OF(descriptor), i)); i++)
        /* Skip IS_META, which HBase adds to every table by itself. */
        if (!slice_is(wire_slice(pair->name), "IS_META"))
            rc = schema_restore_setting(out, wire_slice(pair->name), wire_slice(pair->value), arena, err);
    return rc;
}

/* ---- To a descriptor ---- */

/* The settings of a table or family before and after a change, with the descriptor's original lists. */
struct revision {
    struct lists original;
    struct settings before;
    struct settings after;
};

static void add_pair(struct pairs *list, struct slice name, struct slice value, struct arena *arena)
{
    Pb__Pair *pair = ARENA_NEW(arena, Pb__Pair, 1);
    if (arena->failed)
        return;
    *pair =
        (Pb__Pair){MESSAGE(pair), .name = wire_bytes(name), .has_value = true, .value = wire_bytes(value)};
    list->items[list->count++] = pair;
}

/* Copies the pairs of `original` that are still set, with their new values. Leaves room for new settings. */
static struct pairs revise_list(struct pairs original, const struct revision *revision, struct arena *arena)
{
    struct pairs list = {ARENA_NEW(arena, Pb__Pair *, original.count + revision->after.count), 0};
    for (size_t i = 0; i < original.count; i++) {
        const Pb__Pair *pair = original.items[i];
        const char *name = arena_text(arena, wire_slice(pair->name));
        const char *before = name ? settings_get(&revision->before, name) : NULL;
        const char *after = name ? settings_get(&revision->after, name) : NULL;
        if (before && after)
            add_pair(&list, wire_slice(pair->name),
                     strcmp(before, after) == 0 ? wire_slice(pair->value) : slice_of(after), arena);
    }
    return list;
}

static bool has_pair(struct lists lists, const char *name)
{
    const Pb__Pair *pair;
    for (size_t i = 0; (pair = pair_at(lists, i)); i++)
        if (slice_is(wire_slice(pair->name), name))
            return true;
    return false;
}

/* Builds both lists. A new setting with a dot in its name is a Hadoop key, and goes in `configuration`. */
static struct lists revise(const struct revision *revision, struct arena *arena)
{
    struct lists lists = {revise_list(revision->original.attributes, revision, arena),
                          revise_list(revision->original.configuration, revision, arena)};
    for (size_t i = 0; i < revision->after.count; i++) {
        const struct setting *setting = &revision->after.items[i];
        const char *before = settings_get(&revision->before, setting->name);
        if (!has_pair(revision->original, setting->name) && (!before || strcmp(before, setting->value) != 0))
            add_pair(strchr(setting->name, '.') ? &lists.configuration : &lists.attributes,
                     slice_of(setting->name), slice_of(setting->value), arena);
    }
    return lists;
}

static Pb__FamilySchema revise_family(const struct family_schema *family, const Pb__TableSchema *original,
                                      const struct table_schema *before, struct arena *arena)
{
    struct revision revision = {.after = family->settings};
    for (size_t i = 0; i < original->n_families; i++) {
        if (slice_equal(wire_slice(original->families[i]->name), family->name)) {
            revision.original = LISTS_OF(original->families[i]);
            revision.before = schema_family(before, family->name)->settings;
        }
    }
    const struct lists lists = revise(&revision, arena);
    return (Pb__FamilySchema){MESSAGE(family_schema),
                              .name = wire_bytes(family->name),
                              .n_settings = lists.attributes.count,
                              .settings = lists.attributes.items,
                              .n_configuration = lists.configuration.count,
                              .configuration = lists.configuration.items};
}

int descriptor_pack(const char *table, const struct table_schema *schema, const Pb__TableSchema *original,
                    struct arena *arena, struct slice *out, struct error *err)
{
    static const Pb__TableSchema nothing = {0};
    original = original ? original : &nothing;
    struct table_schema before;
    const int rc = descriptor_to_schema(original, &before, arena, err);
    if (rc < 0)
        return rc;
    Pb__FamilySchema *families = ARENA_NEW(arena, Pb__FamilySchema, schema->family_count);
    Pb__FamilySchema **pointers = ARENA_NEW(arena, Pb__FamilySchema *, schema->family_count);
    for (size_t i = 0; !arena->failed && i < schema->family_count; i++) {
        families[i] = revise_family(&schema->families[i], original, &before, arena);
        pointers[i] = &families[i];
    }
    const struct lists lists =
        revise(&(struct revision){LISTS_OF(original), before.settings, schema->settings}, arena);
    Pb__TableName name = wire_table_name(table);
    const Pb__TableSchema message = {MESSAGE(table_schema),
                                     .table = &name,
                                     .n_settings = lists.attributes.count,
                                     .settings = lists.attributes.items,
                                     .n_families = schema->family_count,
                                     .families = pointers,
                                     .n_configuration = lists.configuration.count,
                                     .configuration = lists.configuration.items};
    if (!arena->failed)
        *out = wire_pack(&message.base, arena);
    return arena_check(arena, err);
}
