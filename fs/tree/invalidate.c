#include "fs/tree/invalidate.h"

#include "fs/tree/kernel_copy.h"
#include "fs/tree/kind.h"
#include "fs/tree/notifier.h"

void invalidation_add_locked(struct buffer *invalidations, struct inode *inode, bool name_too)
{
    struct invalidation *invalidation = buffer_push(invalidations, sizeof(*invalidation));
    if (!invalidation)
        return;
    inode->refs++;
    inode->attributes_cached = false;
    *invalidation = (struct invalidation){inode, name_too};
}

void invalidate_own_attributes_locked(struct node *node)
{
    node->fresh_until = 0;
    node->kept_for_thread = 0;
}

void invalidate_attributes_locked(struct buffer *invalidations, struct node *node, const struct inode *known)
{
    invalidate_own_attributes_locked(node);
    for (struct inode *inode = node->inodes; inode; inode = inode->next)
        if (inode->attributes_cached && inode != known)
            invalidation_add_locked(invalidations, inode, false);
}

void invalidations_send(struct fs *fs, struct buffer *invalidations, bool wait)
{
    struct invalidation *items = BUFFER_ITEMS(invalidations, struct invalidation);
    const size_t count = BUFFER_COUNT(invalidations, struct invalidation);
    /* If the kernel lacks an inode that we gave it, the reply to that lookup is still on its way. */
    for (size_t i = 0; i < count; i++)
        items[i].name_too |= !inode_drop_attributes(fs, items[i].inode);
    if (count > 0) {
        uint64_t last = 0;
        fs_lock(fs);
        for (size_t i = 0; i < count; i++) {
            if (items[i].name_too)
                last = notifier_queue_locked(fs, items[i].inode);
            else
                inode_unref_locked(fs, items[i].inode);
        }
        if (wait)
            notifier_await_locked(fs, last);
        fs_unlock(fs);
    }
    buffer_free(invalidations);
}

void invalidate_written(struct fs *fs, struct node *node, const struct inode *known)
{
    const int64_t now = store_now(fs->store);
    struct buffer invalidations = {0};
    fs_lock(fs);
    for (; node->kind->key != KEY_ROW; node = node_parent_locked(node))
        invalidate_attributes_locked(&invalidations, node, known);
    invalidate_attributes_locked(&invalidations, node, known);
    node->shown_time = MAX(node->shown_time, now);
    fs_unlock(fs);
    invalidations_send(fs, &invalidations, false);
}
