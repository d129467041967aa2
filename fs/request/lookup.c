#include "fs/request/lookup.h"

#include "engine/base/text/spelling.h"
#include "fs/tree/notifier.h"

#define DEPTH_MAX 256 /* Only the terms of a scan or an import go deeper than a few levels. */

static size_t depth_of(const struct node *node)
{
    size_t depth = 0;
    while ((node = node_parent_locked(node)))
        depth++;
    return depth;
}

int node_child(struct request *request, struct node *parent, struct slice name, struct node **out)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool parent_exists = parent->attached;
    const size_t depth = depth_of(parent);
    *out = node_find_locked(fs, parent, name);
    if (*out)
        (*out)->refs++;
    fs_unlock(fs);
    if (*out)
        return 0;
    if (!parent_exists)
        return error_set(&request->call.error, -ENOENT, "its directory was removed");
    if (name.len > SPELLING_MAX || depth >= DEPTH_MAX)
        return -ENAMETOOLONG;

    const struct fixed_entry *entry = parent->kind->entries;
    while (entry && entry->name && !slice_is(name, entry->name))
        entry++;
    const struct node_kind *kind = entry ? entry->kind : NULL;
    struct buffer *key = &request->workspace->key;
    buffer_clear(key);
    const int rc = kind ? 0 : parent->kind->child(request, parent, name, &kind, key);
    if (rc < 0)
        return rc;
    if (key->failed)
        return error_no_memory(&request->call.error);

    fs_lock(fs);
    *out = node_find_or_add_locked(fs, parent, kind, name, buffer_slice(key));
    if (*out) {
        (*out)->refs++;
        eviction_count_node_locked(fs, *out);
    }
    fs_unlock(fs);
    return *out ? 0 : error_no_memory(&request->call.error);
}

int node_locate(struct request *request, struct node *node, struct location *out)
{
    struct arena *arena = request_arena(request);
    *out = (struct location){.node = node, .place.column.scope = SCOPE_ROW, .version = NO_VERSION};
    fs_lock(request->fs);
    for (const struct node *part = node; part; part = node_parent_locked(part)) {
        if (part != node && part->kind->key == KEY_OTHER)
            continue;
        const char *key = arena_text(arena, node_key_locked(part));
        if (!key)
            break;
        const struct slice bytes = slice_at(key, part->label->key_len);
        if (part == node) {
            out->name = arena_text(arena, node_name_locked(part));
            out->key = key;
        }
        if (part->kind->key == KEY_TABLE)
            out->place.table = key;
        else if (part->kind->key == KEY_ROW)
            out->place.row = bytes;
        else if (part->kind->key == KEY_COLUMN)
            out->place.column = column_parse(bytes);
        else if (part->kind->key == KEY_VERSION)
            out->version = strtoll(key, NULL, 10);
    }
    fs_unlock(request->fs);
    return arena_check(arena, &request->call.error);
}
