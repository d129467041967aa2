/* The commands that list or ask about namespaces, tables and snapshots. */
#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/command/handlers/handlers.h"
#include "engine/filter/pattern.h"

/* A regular expression that must match a whole name. A zeroed struct matches every name. */
struct name_test {
    const struct value *source;
    struct pattern *pattern;
    struct matcher matcher;
};

static void name_test_free(struct name_test *test)
{
    matcher_free(&test->matcher);
    pattern_free(test->pattern);
}

static int read_name_test(struct invocation *invocation, struct name_test *test)
{
    struct error *err = &invocation->call->error;
    struct slice text = {0};
    test->source = take(invocation);
    int rc = argument_text(invocation, test->source, "the pattern", &text);
    if (rc < 0 || !test->source)
        return rc;
    rc = blame(invocation, test->source, pattern_compile_whole(text, &test->pattern, err));
    return rc == -EINVAL ? error_prefix(err, "'%s' is no pattern such as 'a.*'", SHOWN(text)) : rc;
}

/* Returns 1 if the name matches, 0 if it does not, or a negative errno. */
static int name_matches(struct invocation *invocation, struct name_test *test, const char *name)
{
    const bool found = !test->pattern || pattern_search(test->pattern, slice_of(name), &test->matcher);
    if (test->matcher.failure == 0)
        return found;
    return blame(invocation, test->source,
                 matcher_explain(&test->matcher, "name", slice_of(name), &invocation->call->error));
}

static int table_matches(struct invocation *invocation, struct name_test *test, const char *table)
{
    const int rc = name_matches(invocation, test, table_shown_name(table));
    return rc != 0 ? rc : name_matches(invocation, test, table);
}

/* ---- Namespaces ---- */

static int list_namespaces(struct invocation *invocation, struct name_test *test)
{
    struct namespace_info *namespaces;
    size_t count;
    size_t shown = 0;
    int rc = store_namespaces(invocation->store, invocation->arena, &namespaces, &count, invocation->call);
    if (rc < 0)
        return rc;
    buffer_add_text(invocation->out, "NAMESPACE\n");
    for (size_t i = 0; i < count; i++) {
        rc = name_matches(invocation, test, namespaces[i].name);
        if (rc < 0)
            return rc;
        if (rc > 0)
            buffer_printf(invocation->out, "%s\n", namespaces[i].name);
        shown += (size_t)rc;
    }
    reply_add_row_count(invocation->out, shown);
    return 0;
}

static int list_matching(struct invocation *invocation,
                         int (*list)(struct invocation *invocation, struct name_test *test))
{
    struct name_test test = {0};
    int rc = read_name_test(invocation, &test);
    if (rc == 0)
        rc = list(invocation, &test);
    name_test_free(&test);
    return rc;
}

int command_list_namespace(struct invocation *invocation)
{
    return list_matching(invocation, list_namespaces);
}

/* ---- Tables ---- */

static int list_tables(struct invocation *invocation, const char *namespace, struct name_test *test)
{
    const char **tables;
    size_t count;
    size_t shown = 0;
    int rc = store_tables(invocation->store, namespace, invocation->arena, &tables, &count, invocation->call);
    if (rc < 0)
        return rc;
    buffer_add_text(invocation->out, "TABLE\n");
    for (size_t i = 0; i < count; i++) {
        rc = table_matches(invocation, test, tables[i]);
        if (rc < 0)
            return rc;
        if (rc > 0)
            buffer_printf(invocation->out, "%s\n",
                          namespace ? table_base_name(tables[i]) : table_shown_name(tables[i]));
        shown += (size_t)rc;
    }
    reply_add_row_count(invocation->out, shown);
    return 0;
}

static int list_all_tables(struct invocation *invocation, struct name_test *test)
{
    return list_tables(invocation, NULL, test);
}

int command_list(struct invocation *invocation)
{
    return list_matching(invocation, list_all_tables);
}

int argument_matching_tables(struct invocation *invocation, const char ***tables, size_t *count)
{
    struct name_test test = {0};
    size_t all = 0;
    int rc = read_name_test(invocation, &test);
    if (rc == 0)
        rc = store_tables(invocation->store, NULL, invocation->arena, tables, &all, invocation->call);
    *count = 0;
    for (size_t i = 0; rc >= 0 && i < all; i++) {
        rc = table_matches(invocation, &test, (*tables)[i]);
        if (rc > 0)
            (*tables)[(*count)++] = (*tables)[i];
    }
    name_test_free(&test);
    return MIN(rc, 0);
}

int command_list_namespace_tables(struct invocation *invocation)
{
    const char *namespace = NULL;
    const int rc = argument_name(invocation, take(invocation), namespace_name_check, &namespace);
    return rc < 0 ? rc : list_tables(invocation, namespace, &(struct name_test){0});
}

int command_exists(struct invocation *invocation)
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

int command_test_state(struct invocation *invocation)
{
    const bool enabled = invocation->command->variant;
    struct table_info info;
    const int rc =
        store_find_table(invocation->store, invocation->table, invocation->arena, &info, invocation->call);
    if (rc == 0)
        buffer_add_text(invocation->out, info.enabled == enabled ? "true\n" : "false\n");
    return rc;
}

/* ---- Snapshots ---- */

static int list_snapshots(struct invocation *invocation, struct name_test *of_table, const char *table,
                          struct name_test *of_name)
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
            rc = name_matches(invocation, of_name, snapshot->name);
        if (rc < 0)
            return rc;
        if (rc == 0)
            continue;
        buffer_printf(invocation->out, " %s %s (", snapshot->name, table_shown_name(snapshot->table));
        format_timestamp(invocation->out, snapshot->created_at);
        buffer_add_text(invocation->out, ")\n");
        shown++;
    }
    reply_add_row_count(invocation->out, shown);
    return 0;
}

static int list_all_snapshots(struct invocation *invocation, struct name_test *test)
{
    return list_snapshots(invocation, &(struct name_test){0}, NULL, test);
}

int command_list_snapshots(struct invocation *invocation)
{
    return list_matching(invocation, list_all_snapshots);
}

/* As in HBase, the table argument is a pattern, so this command does not use COMMAND_ON_TABLE. */
int command_list_table_snapshots(struct invocation *invocation)
{
    struct name_test of_table = {0};
    struct name_test of_name = {0};
    int rc = invocation->implied_table ? 0 : read_name_test(invocation, &of_table);
    if (rc == 0)
        rc = read_name_test(invocation, &of_name);
    if (rc == 0)
        rc = argument_check_end(invocation);
    if (rc == 0)
        rc = list_snapshots(invocation, &of_table, invocation->implied_table, &of_name);
    name_test_free(&of_name);
    name_test_free(&of_table);
    return rc;
}
