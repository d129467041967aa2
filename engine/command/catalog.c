/* The commands on namespaces, and those that list or ask about tables and snapshots. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "engine/base/escape.h"
#include "engine/base/number.h"
#include "engine/command/handlers.h"

/* Ample for names of 511 bytes, and small enough that no pattern holds a worker for long. */
#define MATCH_LIMIT 100000

/* A regular expression that must match a whole name. Zero matches every name. */
struct pattern {
    const struct value *source;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

static void pattern_free(struct pattern *pattern)
{
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
}

/* Free the pattern also after a failure. */
static int read_pattern(struct invocation *invocation, const struct value *value, struct pattern *pattern)
{
    struct slice text = {0};
    const int rc = read_text(invocation, value, "the pattern", &text);
    if (rc < 0 || !value)
        return rc;
    int code;
    PCRE2_SIZE offset;
    pattern->source = value;
    pattern->code = pcre2_compile(text.data, text.len, PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED, &code,
                                  &offset, NULL);
    if (!pattern->code) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(code, cause, sizeof cause);
        return refuse(invocation, value, "'%s' is no regular expression, as 'a.*' is: %s", SHOWN(text),
                      (char *)cause);
    }
    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits)
        return error_no_memory(&invocation->call->error);
    pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
    return 0;
}

/* Returns 1, 0 or a failure. */
static int pattern_matches(struct invocation *invocation, const struct pattern *pattern, const char *name)
{
    if (!pattern->code)
        return 1;
    const int code =
        pcre2_match(pattern->code, (PCRE2_SPTR)name, strlen(name), 0, 0, pattern->match, pattern->limits);
    if (code < 0 && code != PCRE2_ERROR_NOMATCH)
        return refuse(invocation, pattern->source, "the pattern takes too much work on the name %s", name);
    return code >= 0;
}

static int table_matches(struct invocation *invocation, const struct pattern *pattern, const char *table)
{
    const int rc = pattern_matches(invocation, pattern, table_shown_name(table));
    return rc != 0 ? rc : pattern_matches(invocation, pattern, table);
}

/* ---- Namespaces ---- */

static int read_namespace(struct invocation *invocation, const char **name)
{
    return read_name(invocation, take(invocation), namespace_name_check, name);
}

static int read_properties(struct invocation *invocation, const struct value *hash, struct settings *settings)
{
    if (hash && hash->kind != VALUE_HASH)
        return refuse(invocation, hash, "a namespace's properties are pairs: {'name' => 'value'}");
    int rc = 0;
    for (const struct value *key = hash ? hash->items : NULL; rc == 0 && key; key = key->next) {
        struct slice value = {0};
        rc = read_text(invocation, key->paired, "a property", &value);
        if (rc == 0)
            rc = blame(invocation, key,
                       settings_put(settings, key->text, value, invocation->arena, &invocation->call->error));
    }
    return rc;
}

int run_create_namespace(struct invocation *invocation)
{
    struct settings settings = {0};
    struct admin request = {.verb = ADMIN_CREATE_NAMESPACE, .settings = &settings};
    int rc = read_namespace(invocation, &request.name);
    if (rc == 0)
        rc = read_properties(invocation, take(invocation), &settings);
    return rc < 0 ? rc : store_administer(invocation->store, &request, invocation->call);
}

int run_drop_namespace(struct invocation *invocation)
{
    struct admin request = {.verb = ADMIN_DROP_NAMESPACE};
    const int rc = read_namespace(invocation, &request.name);
    return rc < 0 ? rc : store_administer(invocation->store, &request, invocation->call);
}

static void show_namespace(const struct namespace_info *namespace, struct buffer *out)
{
    buffer_printf(out, "DESCRIPTION\n{NAME => '%s'", namespace->name);
    for (size_t i = 0; i < namespace->settings.count; i++) {
        buffer_add_text(out, ", ");
        escape(out, slice_of(namespace->settings.items[i].name), ESCAPE_FIELD);
        buffer_add_text(out, " => ");
        reply_quoted(out, slice_of(namespace->settings.items[i].value));
    }
    buffer_add_text(out, "}\nQuota is disabled\n");
}

int run_describe_namespace(struct invocation *invocation)
{
    const char *name = "";
    struct namespace_info *namespaces;
    size_t count = 0;
    int rc = read_namespace(invocation, &name);
    if (rc == 0)
        rc = store_namespaces(invocation->store, invocation->arena, &namespaces, &count, invocation->call);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(namespaces[i].name, name) == 0) {
            show_namespace(&namespaces[i], invocation->out);
            return 0;
        }
    }
    return error_because(&invocation->call->error, -ENOENT, REASON_NO_NAMESPACE, "Unknown namespace %s!",
                         name);
}

static int list_namespaces(struct invocation *invocation, const struct pattern *pattern)
{
    struct namespace_info *namespaces;
    size_t count;
    size_t shown = 0;
    int rc = store_namespaces(invocation->store, invocation->arena, &namespaces, &count, invocation->call);
    if (rc < 0)
        return rc;
    buffer_add_text(invocation->out, "NAMESPACE\n");
    for (size_t i = 0; i < count; i++) {
        rc = pattern_matches(invocation, pattern, namespaces[i].name);
        if (rc < 0)
            return rc;
        if (rc > 0)
            buffer_printf(invocation->out, "%s\n", namespaces[i].name);
        shown += (size_t)rc;
    }
    reply_row_count(invocation->out, shown);
    return 0;
}

static int list_matching(struct invocation *invocation,
                         int (*list)(struct invocation *invocation, const struct pattern *pattern))
{
    struct pattern pattern = {0};
    int rc = read_pattern(invocation, take(invocation), &pattern);
    if (rc == 0)
        rc = list(invocation, &pattern);
    pattern_free(&pattern);
    return rc;
}

int run_list_namespace(struct invocation *invocation)
{
    return list_matching(invocation, list_namespaces);
}

/* ---- Tables ---- */

static int list_tables(struct invocation *invocation, const char *namespace, const struct pattern *pattern)
{
    const char **tables;
    size_t count;
    size_t shown = 0;
    int rc = store_tables(invocation->store, namespace, invocation->arena, &tables, &count, invocation->call);
    if (rc < 0)
        return rc;
    buffer_add_text(invocation->out, "TABLE\n");
    for (size_t i = 0; i < count; i++) {
        rc = table_matches(invocation, pattern, tables[i]);
        if (rc < 0)
            return rc;
        if (rc > 0)
            buffer_printf(invocation->out, "%s\n",
                          namespace ? table_base_name(tables[i]) : table_shown_name(tables[i]));
        shown += (size_t)rc;
    }
    reply_row_count(invocation->out, shown);
    return 0;
}

static int list_all_tables(struct invocation *invocation, const struct pattern *pattern)
{
    return list_tables(invocation, NULL, pattern);
}

int run_list(struct invocation *invocation)
{
    return list_matching(invocation, list_all_tables);
}

int run_list_namespace_tables(struct invocation *invocation)
{
    const char *namespace = NULL;
    const int rc = read_namespace(invocation, &namespace);
    return rc < 0 ? rc : list_tables(invocation, namespace, &(struct pattern){0});
}

int run_exists(struct invocation *invocation)
{
    struct table_info info;
    const int rc =
        store_find_table(invocation->store, invocation->table, invocation->arena, &info, invocation->call);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    buffer_printf(invocation->out, "Table %s does %sexist\n", table_shown_name(invocation->table),
                  rc < 0 ? "not " : "");
    return 0;
}

static int reply_whether(struct invocation *invocation, bool enabled)
{
    struct table_info info;
    const int rc =
        store_find_table(invocation->store, invocation->table, invocation->arena, &info, invocation->call);
    if (rc == 0)
        buffer_add_text(invocation->out, info.enabled == enabled ? "true\n" : "false\n");
    return rc;
}

int run_is_enabled(struct invocation *invocation)
{
    return reply_whether(invocation, true);
}

int run_is_disabled(struct invocation *invocation)
{
    return reply_whether(invocation, false);
}

/* ---- Snapshots ---- */

static int list_snapshots(struct invocation *invocation, const struct pattern *of_table, const char *table,
                          const struct pattern *of_name)
{
    struct snapshot_info *snapshots;
    size_t count;
    size_t shown = 0;
    int rc = store_snapshots(invocation->store, invocation->arena, &snapshots, &count, invocation->call);
    if (rc < 0)
        return rc;
    buffer_add_text(invocation->out, "SNAPSHOT  TABLE + CREATION TIME\n");
    for (size_t i = 0; i < count; i++) {
        const struct snapshot_info *snapshot = &snapshots[i];
        rc = table ? strcmp(table, snapshot->table) == 0
                   : table_matches(invocation, of_table, snapshot->table);
        if (rc > 0)
            rc = pattern_matches(invocation, of_name, snapshot->name);
        if (rc < 0)
            return rc;
        if (rc == 0)
            continue;
        buffer_printf(invocation->out, " %s %s (", snapshot->name, table_shown_name(snapshot->table));
        format_timestamp(invocation->out, snapshot->created_at);
        buffer_add_text(invocation->out, ")\n");
        shown++;
    }
    reply_row_count(invocation->out, shown);
    return 0;
}

static int list_all_snapshots(struct invocation *invocation, const struct pattern *pattern)
{
    return list_snapshots(invocation, &(struct pattern){0}, NULL, pattern);
}

int run_list_snapshots(struct invocation *invocation)
{
    return list_matching(invocation, list_all_snapshots);
}

/* Its table is a pattern, as in HBase, so it takes that argument itself. */
int run_list_table_snapshots(struct invocation *invocation)
{
    struct pattern of_table = {0};
    struct pattern of_name = {0};
    int rc = invocation->implied_table ? 0 : read_pattern(invocation, take(invocation), &of_table);
    if (rc == 0)
        rc = read_pattern(invocation, take(invocation), &of_name);
    if (rc == 0)
        rc = read_end(invocation);
    if (rc == 0)
        rc = list_snapshots(invocation, &of_table, invocation->implied_table, &of_name);
    pattern_free(&of_name);
    pattern_free(&of_table);
    return rc;
}
