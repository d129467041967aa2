/* The commands on one namespace. */
#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"

static int read_namespace(struct invocation *invocation, const char **name)
{
    return argument_name(invocation, take(invocation), namespace_name_check, name);
}

/* Copies the pairs of a hash into `settings`, except the METHOD pair, whose value is `method` (or NULL). */
static int read_properties(struct invocation *invocation, const struct value *hash,
                           const struct value *method, struct settings *settings)
{
    if (hash && hash->kind != VALUE_HASH)
        return refuse(invocation, hash, "a namespace's properties are pairs: {'name' => 'value'}");
    int rc = 0;
    for (const struct value *key = hash ? hash->items : NULL; rc == 0 && key; key = key->next) {
        struct slice value = {0};
        rc = argument_text(invocation, key->paired, "a property", &value);
        if (rc == 0 && key->paired != method)
            rc = blame(invocation, key,
                       settings_put(settings, key->text, value, invocation->arena, &invocation->call->error));
    }
    return rc;
}

int command_create_namespace(struct invocation *invocation)
{
    struct settings settings = {0};
    struct admin request = {.verb = ADMIN_CREATE_NAMESPACE, .settings = &settings};
    int rc = read_namespace(invocation, &request.name);
    if (rc == 0)
        rc = read_properties(invocation, take(invocation), NULL, &settings);
    return rc < 0 ? rc : store_administer(invocation->store, &request, invocation->call);
}

int command_drop_namespace(struct invocation *invocation)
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
        escape_bytes(out, slice_of(namespace->settings.items[i].name), ESCAPE_FIELD);
        buffer_add_text(out, " => ");
        command_quote_plainly(out, slice_of(namespace->settings.items[i].value));
    }
    buffer_add_text(out, "}\nQuota is disabled\n");
}

/* Takes the next argument, and finds the namespace that it names. */
static int find_namespace(struct invocation *invocation, struct namespace_info **out)
{
    const char *name = "";
    struct namespace_info *namespaces;
    size_t count = 0;
    int rc = read_namespace(invocation, &name);
    if (rc == 0)
        rc = store_namespaces(invocation->store, invocation->arena, &namespaces, &count, invocation->call);
    if (rc != 0)
        return rc;
    for (size_t i = 0; i < count; i++) {
        *out = &namespaces[i];
        if (strcmp(namespaces[i].name, name) == 0)
            return 0;
    }
    return error_because(&invocation->call->error, -ENOENT, REASON_NO_NAMESPACE, "Unknown namespace %s!",
                         name);
}

int command_describe_namespace(struct invocation *invocation)
{
    struct namespace_info *namespace;
    const int rc = find_namespace(invocation, &namespace);
    if (rc == 0)
        show_namespace(namespace, invocation->out);
    return rc;
}

static int change_properties(struct invocation *invocation, const struct value *hash,
                             struct settings *settings)
{
    const struct value *method = hash->kind == VALUE_HASH ? value_lookup(hash, "METHOD") : NULL;
    if (method && keyword_is(method->text, "set"))
        return read_properties(invocation, hash, method, settings);
    const struct value *name =
        method && keyword_is(method->text, "unset") ? value_lookup(hash, "NAME") : NULL;
    if (!name || !value_is_text(name) || hash->items->next->next)
        return refuse(invocation, hash,
                      "expected {METHOD => 'set', 'name' => 'value'} or {METHOD => 'unset', NAME => 'name'}");
    settings_remove(settings, name->text); /* As in HBase, the property need not exist. */
    return 0;
}

int command_alter_namespace(struct invocation *invocation)
{
    struct namespace_info *namespace;
    int rc = find_namespace(invocation, &namespace);
    while (rc == 0 && invocation->next)
        rc = change_properties(invocation, take(invocation), &namespace->settings);
    if (rc != 0)
        return rc;
    const struct admin request = {
        .verb = ADMIN_ALTER_NAMESPACE, .name = namespace->name, .settings = &namespace->settings};
    return store_administer(invocation->store, &request, invocation->call);
}
