/* The commands on one namespace. */
#include "engine/base/escape.h"
#include "engine/command/handlers.h"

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
