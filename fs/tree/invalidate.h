/* Keeps the kernel's caches true, and their size bounded.
 *
 * The kernel keeps names and attributes for as long as a read says they are valid, but never the absence of a
 * name. It keeps the bytes of a cell too, which each open checks (inode.h). When the store changes,
 * attributes are dropped at once, which never blocks; a cell that is gone then fails its next stat or open.
 * Names are dropped only where that is not enough, and by a thread of its own, because the kernel first waits
 * for every request in that directory.
 *
 * A call's origin says how much of this is wanted:
 *   &fs->origin_known   nothing: the kernel learns of the change from the request itself
 *   &fs->origin_busy    all, but without waiting for that thread, which may be waiting for this request
 *   any other           all, before the call returns */
#pragma once

#include "fs/tree/inode.h"

MUST_CHECK int cache_start(struct fs *fs, struct error *err);

/* Returns whether the thread has ended. Until then the loop must go on answering requests. */
bool cache_dismiss(struct fs *fs);
void cache_close(struct fs *fs);

/* For a node that has moved: it and all below it have other attributes now, and may expire sooner. */
void cache_doubt(struct fs *fs, struct node *top);

/* For a change with the origin `origin_known`: the attributes of the node, and of the directories above it in
 * its row, are out of date. The kernel knows that of `known`, which may be NULL. */
void cache_note_written(struct fs *fs, struct node *node, const struct inode *known);

/* For each new node. Past a bound on their memory, the kernel is made to forget older ones. */
void cache_count_node_locked(struct fs *fs, const struct node *node);
