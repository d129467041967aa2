#include "fs/data/attributes.h"

#include "fs/request/lookup.h"

static bool recall(struct request *request, struct node *node, struct attributes *out)
{
    fs_lock(request->fs);
    const int64_t left = node->fresh_until - request->started_at;
    const bool usable = left > 0 || (node->kept_for_thread == request->thread && request->thread != 0);
    node->kept_for_thread = 0;
    *out = (struct attributes){node->size, node->modified_at, MAX(left, 0), node->measured};
    fs_unlock(request->fs);
    return usable;
}

void attributes_remember(struct request *request, struct node *node, struct attributes *attributes)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool overtaken = fs->changes != request->changes;
    attributes->valid_ms = overtaken ? 0 : MIN(attributes->valid_ms, LONGEST_TIMEOUT_MS);
    node->measured = attributes->measured;
    node->size = attributes->size;
    node->modified_at = attributes->modified_at;
    node->fresh_until = request->started_at + attributes->valid_ms;
    node->kept_for_thread = 0;
    fs_unlock(fs);
}

int attributes_from_store(struct request *request, struct node *node, bool reuse, struct attributes *out)
{
    if (reuse && recall(request, node, out))
        return 0;
    fs_lock(request->fs);
    const struct node *parent = node_parent_locked(node);
    *out = (struct attributes){.modified_at = (parent ? parent : node)->modified_at, .valid_ms = NEVER};
    fs_unlock(request->fs);
    struct location at;
    int rc = node->kind->stat ? node_locate(request, node, &at) : 0;
    if (rc == 0 && node->kind->stat)
        rc = node->kind->stat(request, &at, out);
    if (rc == -ENOENT || (rc == -EINVAL && request->call.error.reason == REASON_NO_FAMILY))
        return request_answer(request, -ENOENT);
    if (rc >= 0)
        attributes_remember(request, node, out);
    return MIN(rc, 0);
}
