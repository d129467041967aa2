/* The thread that makes the kernel forget names: those that have become wrong, and old ones once the nodes
 * take too much memory. It is a thread of its own because the kernel first waits for every request in the
 * directory. */
#pragma once

#include "fs/tree/inode.h"

MUST_CHECK int notifier_start(struct fs *fs, struct error *err);

/* Tells the thread to end, and returns whether it has. Until then the loop must go on answering requests. */
bool notifier_dismiss(struct fs *fs);
void notifier_close(struct fs *fs);

/* Has the kernel look the inode's name up again. It takes over the caller's reference. Returns a place in the
 * queue for notifier_await_locked, or 0. */
uint64_t notifier_queue_locked(struct fs *fs, struct inode *inode);
void notifier_await_locked(struct fs *fs, uint64_t place);

/* Call this for each new node. Past a bound on their memory, the kernel is made to forget older ones. */
void eviction_count_node_locked(struct fs *fs, const struct node *node);
