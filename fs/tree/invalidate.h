/* Drops what the kernel has cached of the nodes that a change concerns.
 *
 * The kernel keeps names and attributes for as long as a read says that they are valid, but never the absence
 * of a name. It keeps the bytes of a cell too, which each open checks (inode.h). When the store changes,
 * attributes are dropped at once, which never blocks. A cell that is gone then fails its next stat or open.
 * Names are dropped only where that is not enough, and by the notifier.
 *
 * The inodes are gathered in a buffer while the filesystem's mutex is held, and sent once it is released. */
#pragma once

#include "fs/tree/inode.h"

/* An inode that a change concerns. It holds a reference. */
struct invalidation {
    struct inode *inode;
    bool name_too;
};

void invalidation_add_locked(struct buffer *invalidations, struct inode *inode, bool name_too);

/* Makes the daemon ask the store again for the node's attributes. */
void invalidate_own_attributes_locked(struct node *node);

/* Adds the inodes, other than `known`, whose attributes the kernel has cached. The node's name stays true. */
void invalidate_attributes_locked(struct buffer *invalidations, struct node *node, const struct inode *known);

/* Sends the notifications, and frees the buffer. With `wait`, it returns only once the names are dropped too.
 */
void invalidations_send(struct fs *fs, struct buffer *invalidations, bool wait);

/* For a change with the origin `origin_known`: the attributes of the node, and of the directories above it in
 * its row, are out of date. The kernel knows that of `known`, which may be NULL. */
void invalidate_written(struct fs *fs, struct node *node, const struct inode *known);
