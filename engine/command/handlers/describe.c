/* Shows a table's schema, both for `describe` and as the command that creates the table. Users can paste
 * either output into a command. */
#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"
#include "engine/model/settings.h"

/* Adds "NAME => ", after a comma unless it comes first in its braces. */
static void begin_pair(struct buffer *out, const char *name, bool quoted)
{
    if (out->len > 0 && out->data[out->len - 1] != '{')
        buffer_add_text(out, ", ");
    if (quoted)
        command_quote_plainly(out, slice_of(name));
    else
        buffer_add_text(out, name);
    buffer_add_text(out, " => ");
}

static void show_configuration(enum setting_owner owner, const struct settings *settings, struct buffer *out)
{
    bool open = false;
    for (size_t i = 0; i < settings->count; i++) {
        if (setting_stands_alone(owner, slice_of(settings->items[i].name)))
            continue;
        if (!open) {
            begin_pair(out, "CONFIGURATION", false);
            buffer_add_byte(out, '{');
        }
        open = true;
        begin_pair(out, settings->items[i].name, true);
        command_quote_plainly(out, slice_of(settings->items[i].value));
    }
    buffer_add_text(out, open ? "}" : "");
}

static void show_family(const struct family_schema *family, struct buffer *out)
{
    struct buffer value = {0};
    buffer_add_text(out, "{NAME => ");
    command_quote_plainly(out, family->name);
    const char *name;
    for (size_t i = 0; (name = setting_name_at(SETTING_OF_FAMILY, i)); i++) {
        buffer_clear(&value);
        if (!family_describe_setting(family, name, &value))
            continue;
        begin_pair(out, name, false);
        command_quote_plainly(out, buffer_slice(&value));
        out->failed |= value.failed;
    }
    show_configuration(SETTING_OF_FAMILY, &family->settings, out);
    buffer_add_byte(out, '}');
    buffer_free(&value);
}

static void show_table_settings(const struct settings *settings, struct buffer *out)
{
    buffer_add_byte(out, '{');
    for (size_t i = 0; i < settings->count; i++) {
        if (setting_stands_alone(SETTING_OF_TABLE, slice_of(settings->items[i].name))) {
            begin_pair(out, settings->items[i].name, false);
            command_quote_plainly(out, slice_of(settings->items[i].value));
        }
    }
    show_configuration(SETTING_OF_TABLE, settings, out);
    buffer_add_byte(out, '}');
}

int command_describe(struct invocation *invocation)
{
    struct table_info info;
    const int rc =
        store_describe(invocation->store, invocation->table, invocation->arena, &info, invocation->call);
    if (rc < 0)
        return rc;
    struct buffer *out = invocation->out;
    const char *name = table_shown_name(invocation->table);
    buffer_printf(out, "Table %s is %s\n%s", name, info.enabled ? "ENABLED" : "DISABLED", name);
    if (info.schema.settings.count > 0) {
        buffer_add_text(out, ", {TABLE_ATTRIBUTES => ");
        show_table_settings(&info.schema.settings, out);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "\nCOLUMN FAMILIES DESCRIPTION\n");
    for (size_t i = 0; i < info.schema.family_count; i++) {
        show_family(&info.schema.families[i], out);
        buffer_add_text(out, "\n\n");
    }
    reply_add_row_count(out, info.schema.family_count);
    buffer_add_text(out, "Quota is disabled\n");
    return 0;
}

/* Adds a key in single quotes. SPLITS decodes \xHH itself, so double quotes would decode escapes twice. */
static void show_split_key(struct slice key, struct buffer *out)
{
    struct slice piece;
    buffer_add_byte(out, '\'');
    while (slice_cut(key, '\'', &piece, &key)) {
        escape_bytes(out, piece, ESCAPE_FIELD);
        buffer_add_text(out, "\\x27");
    }
    escape_bytes(out, piece, ESCAPE_FIELD);
    buffer_add_byte(out, '\'');
}

static void show_create(const char *table, const struct table_schema *schema,
                        const struct region_info *regions, size_t region_count, struct buffer *out)
{
    buffer_printf(out, "create '%s'", table_shown_name(table));
    for (size_t i = 0; i < schema->family_count; i++) {
        buffer_add_text(out, ", ");
        show_family(&schema->families[i], out);
    }
    if (schema->settings.count > 0) {
        buffer_add_text(out, ", ");
        show_table_settings(&schema->settings, out);
    }
    for (size_t i = 1; i < region_count; i++) {
        buffer_add_text(out, i == 1 ? ", SPLITS => [" : ", ");
        show_split_key(regions[i].range.start, out);
    }
    buffer_add_text(out, region_count > 1 ? "]\n" : "\n");
}

int report_schema(struct store *store, const char *table, struct buffer *out, struct call *call)
{
    struct arena arena = {0};
    struct table_info info;
    struct region_info *regions;
    size_t count;
    int rc = store_describe(store, table, &arena, &info, call);
    if (rc == 0)
        rc = store_regions(store, table, &arena, &regions, &count, call);
    if (rc == 0)
        show_create(table, &info.schema, regions, count, out);
    arena_free(&arena);
    return rc < 0 ? rc : buffer_check(out, &call->error);
}
