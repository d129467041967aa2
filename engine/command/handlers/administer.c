/* The commands that each make a single call of store_administer. */
#include "engine/command/handlers/handlers.h"

static int administer(struct invocation *invocation, struct admin request)
{
    request.table = invocation->table;
    request.region = invocation->region;
    return store_administer(invocation->store, &request, invocation->call);
}

/* ---- Tables ---- */

int command_change_state(struct invocation *invocation)
{
    return administer(invocation, (struct admin){.verb = invocation->command->variant});
}

int command_truncate(struct invocation *invocation)
{
    const bool keep_splits = invocation->command->variant;
    const int rc =
        administer(invocation, (struct admin){.verb = ADMIN_TRUNCATE_TABLE, .keep_splits = keep_splits});
    if (rc == 0)
        buffer_printf(invocation->out, "Truncated table %s\n", table_shown_name(invocation->table));
    return rc;
}

/* ---- Storage ---- */

int command_rewrite_files(struct invocation *invocation)
{
    struct admin request = {.verb = invocation->command->variant};
    const int rc = argument_text(invocation, take(invocation), "the family", &request.family);
    return rc < 0 ? rc : administer(invocation, request);
}

int command_split(struct invocation *invocation)
{
    struct slice key = {0};
    const struct admin request = {.verb = ADMIN_SPLIT, .keys = &key, .key_count = invocation->next ? 1 : 0};
    const int rc = argument_text(invocation, take(invocation), "the key", &key);
    return rc < 0 ? rc : administer(invocation, request);
}

int command_merge_region(struct invocation *invocation)
{
    const struct value *first = take(invocation);
    const struct value *second = first->kind == VALUE_LIST ? NULL : take(invocation);
    if (first->kind == VALUE_LIST && first->items && first->items->next && !first->items->next->next) {
        first = first->items;
        second = first->next;
    }
    if (!second)
        return refuse(invocation, first, "merge_region takes two regions");

    /* HBase's `force` flag is accepted but ignored. In HBase it merges regions that are not neighbours, and
     * the result overlaps other regions. */
    bool unused_force;
    int rc = argument_boolean(invocation, take(invocation), "the last argument", &unused_force);
    if (rc == 0)
        rc = argument_check_end(invocation);
    if (rc == 0)
        rc = argument_region(invocation, second);
    if (rc < 0)
        return rc;
    const char *other_table = invocation->table;
    const struct admin request = {.verb = ADMIN_MERGE, .name = invocation->region};
    rc = argument_region(invocation, first);
    if (rc == 0 && strcmp(invocation->table, other_table) != 0)
        return refuse(invocation, second, "the two regions belong to different tables");
    return rc < 0 ? rc : administer(invocation, request);
}

int command_balancer(struct invocation *invocation)
{
    const int rc = administer(invocation, (struct admin){.verb = ADMIN_BALANCE});
    if (rc == 0)
        buffer_add_text(invocation->out, "true\n");
    return rc;
}

static int server_name_check(struct slice name, struct error *err)
{
    if (name.len == 0 || memchr(name.data, '\0', name.len))
        return error_set(err, -EINVAL, "name a server as `status` does");
    return 0;
}

int command_move(struct invocation *invocation)
{
    struct admin request = {.verb = ADMIN_MOVE_REGION};
    int rc = argument_region(invocation, take(invocation));
    if (rc == 0)
        rc = argument_name(invocation, take(invocation), server_name_check, &request.name);
    return rc < 0 ? rc : administer(invocation, request);
}

/* ---- Snapshots ---- */

static int read_snapshot(struct invocation *invocation, struct admin *request)
{
    return argument_name(invocation, take(invocation), snapshot_name_check, &request->name);
}

int command_snapshot(struct invocation *invocation)
{
    static const char *const names[] = {"SKIP_FLUSH"};
    const struct value *skip_flush = NULL;
    bool unused_skip; /* SKIP_FLUSH is ignored: a snapshot always holds all earlier writes. */
    struct admin request = {.verb = ADMIN_SNAPSHOT};
    int rc = read_snapshot(invocation, &request);
    if (rc == 0)
        rc = argument_options(invocation, take(invocation), names, COUNT_OF(names), &skip_flush);
    if (rc == 0)
        rc = argument_boolean(invocation, skip_flush, names[0], &unused_skip);
    return rc < 0 ? rc : administer(invocation, request);
}

int command_clone_snapshot(struct invocation *invocation)
{
    struct admin request = {.verb = ADMIN_CLONE_SNAPSHOT};
    int rc = read_snapshot(invocation, &request);
    if (rc == 0)
        rc = argument_table(invocation, take(invocation), &invocation->table);
    return rc < 0 ? rc : administer(invocation, request);
}

int command_use_snapshot(struct invocation *invocation)
{
    struct admin request = {.verb = invocation->command->variant};
    const int rc = read_snapshot(invocation, &request);
    return rc < 0 ? rc : store_administer(invocation->store, &request, invocation->call);
}
