#include "fs/tree/notifier.h"

#include <linux/fuse.h>

#include "engine/base/text/spelling.h"
#include "fs/tree/kernel_copy.h"
#include "fs/tree/kind.h"

/* When the nodes take more than the soft limit, the kernel is asked to forget unused nodes. That does not
 * help before Linux 6.18, nor for rows in which the kernel remembers missing names. So past the hard limit we
 * also invalidate the nodes' names. */
#define NODE_BYTES_SOFT (24 * MIB)
#define NODE_BYTES_HARD (28 * MIB)
#define EVICTION_BATCH 256
#define EVICTION_BATCH_BYTES (EVICTION_BATCH * sizeof(struct node))

/* These two constants are missing from the oldest headers that we build with. A kernel that does not know the
 * flag drops the name altogether, and one that does not know the notification refuses it. */
#define ENTRY_EXPIRE_ONLY 1U
#define NOTIFY_PRUNE 9

struct entry_notice {
    uint64_t parent;
    uint32_t name_len;
    uint32_t flags;
};

struct prune_notice {
    uint32_t count;
    uint32_t padding;
    uint64_t spare;
};

struct stale_name {
    struct inode *inode;
    struct stale_name *prev, *next;
};

static void drop_name(struct fs *fs, const struct inode *inode, uint32_t flags)
{
    char name[SPELLING_MAX + 1];
    fs_lock(fs);
    const struct node *node = inode->node;
    const struct entry_notice notice = {inode_id(fs, node_parent_locked(node)->inodes), node->label->name_len,
                                        flags};
    memcpy(name, node->label->text, notice.name_len + 1);
    fs_unlock(fs);
    kernel_notify(fs, FUSE_NOTIFY_INVAL_ENTRY, slice_at(&notice, sizeof(notice)),
                  slice_at(name, notice.name_len + 1));
}

static void send_first_locked(struct fs *fs)
{
    struct stale_name *stale = fs->notifier.queue;
    if (!fs->notifier.dismissed) {
        fs_unlock(fs);
        drop_name(fs, stale->inode, ENTRY_EXPIRE_ONLY);
        /* Dropping the name has waited for any lookup in flight, which may have brought attributes from
         * before the change. */
        inode_drop_attributes(fs, stale->inode);
        fs_lock(fs);
    }
    DL_DELETE(fs->notifier.queue, stale);
    inode_unref_locked(fs, stale->inode);
    free(stale);
    fs->notifier.sent_count++;
    pthread_cond_broadcast(&fs->notifier.sent);
}

static size_t pick_victims_locked(struct fs *fs, struct inode **victims)
{
    size_t count = 0;
    for (size_t looked = 0; looked < (size_t)4 * EVICTION_BATCH && count < EVICTION_BATCH; looked++) {
        struct node *node = fs->tree.next_to_evict ? fs->tree.next_to_evict : fs->tree.named;
        if (!node)
            break;
        fs->tree.next_to_evict = node->hh.next;
        const bool above_rows = node_parent_locked(node) == fs->tree.root || node->kind->key == KEY_TABLE;
        if (!node->inodes || node->handles || above_rows)
            continue;
        node->inodes->refs++;
        victims[count++] = node->inodes;
        fs->notifier.eviction_debt_bytes -= MIN(fs->notifier.eviction_debt_bytes, node_bytes_locked(node));
    }
    if (count == 0)
        fs->notifier.eviction_debt_bytes = 0;
    return count;
}

static void evict_locked(struct fs *fs)
{
    struct inode *victims[EVICTION_BATCH];
    const size_t count = pick_victims_locked(fs, victims);
    const bool by_force = fs->tree.node_bytes > NODE_BYTES_HARD;
    fs_unlock(fs);

    /* Send the newest nodes first, since a row is in use while the kernel knows one of its cells. */
    uint64_t ids[EVICTION_BATCH];
    for (size_t i = 0; i < count; i++)
        ids[i] = inode_id(fs, victims[count - 1 - i]);
    const struct prune_notice notice = {.count = (uint32_t)count};
    kernel_notify(fs, NOTIFY_PRUNE, slice_at(&notice, sizeof(notice)), slice_at(ids, count * sizeof(ids[0])));
    for (size_t i = 0; by_force && i < count; i++)
        drop_name(fs, victims[i], 0);

    fs_lock(fs);
    for (size_t i = 0; i < count; i++)
        inode_unref_locked(fs, victims[i]);
}

static void *run_notifier(void *argument)
{
    struct fs *fs = argument;
    fs_lock(fs);
    while (fs->notifier.queue || !fs->notifier.dismissed) {
        if (fs->notifier.queue)
            send_first_locked(fs);
        else if (fs->notifier.eviction_debt_bytes >= EVICTION_BATCH_BYTES)
            evict_locked(fs);
        else
            pthread_cond_wait(&fs->notifier.needed, &fs->mutex);
    }
    fs->notifier.done = true;
    fs_unlock(fs);
    return NULL;
}

void eviction_count_node_locked(struct fs *fs, const struct node *node)
{
    if (fs->tree.node_bytes <= NODE_BYTES_SOFT)
        return;
    /* Each node counts twice, since not every victim is really forgotten. */
    fs->notifier.eviction_debt_bytes += 2 * node_bytes_locked(node);
    if (fs->notifier.eviction_debt_bytes >= EVICTION_BATCH_BYTES)
        pthread_cond_signal(&fs->notifier.needed);
}

uint64_t notifier_queue_locked(struct fs *fs, struct inode *inode)
{
    struct stale_name *stale = fs->notifier.dismissed ? NULL : calloc(1, sizeof(*stale));
    if (!stale) {
        inode_unref_locked(fs, inode);
        return 0;
    }
    stale->inode = inode;
    DL_APPEND(fs->notifier.queue, stale);
    pthread_cond_signal(&fs->notifier.needed);
    return ++fs->notifier.queued_count;
}

void notifier_await_locked(struct fs *fs, uint64_t place)
{
    while (fs->notifier.sent_count < place)
        pthread_cond_wait(&fs->notifier.sent, &fs->mutex);
}

int notifier_start(struct fs *fs, struct error *err)
{
    const int failure = pthread_create(&fs->notifier.thread, NULL, run_notifier, fs);
    return failure == 0 ? 0 : error_system(err, -failure, "cannot start a thread");
}

bool notifier_dismiss(struct fs *fs)
{
    fs_lock(fs);
    fs->notifier.dismissed = true;
    pthread_cond_signal(&fs->notifier.needed);
    const bool done = fs->notifier.done;
    fs_unlock(fs);
    return done;
}

void notifier_close(struct fs *fs)
{
    notifier_dismiss(fs);
    pthread_join(fs->notifier.thread, NULL);
}
