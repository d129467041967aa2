#include "fs/tree/invalidate.h"

#include <linux/fuse.h>

#include "engine/base/spelling.h"
#include "fs/cells/open_cell.h"
#include "fs/data/attributes.h"
#include "fs/data/change_times.h"
#include "fs/data/unsaved.h"
#include "fs/request/names.h"
#include "fs/tree/kind.h"

/* Past the first the kernel is asked to forget nodes that nothing uses. Where that does not help (before
 * Linux 6.18, or for rows in which it remembers missing names), past the second their names are taken from
 * it. */
#define NODE_BYTES_SOFT (24 * MIB)
#define NODE_BYTES_HARD (28 * MIB)
#define EVICTION_BATCH 256
#define EVICTION_BATCH_BYTES (EVICTION_BATCH * sizeof(struct node))

/* These are younger than the oldest headers that we build with. A kernel that lacks the first drops the name
 * altogether, and one that lacks the second refuses it. */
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

struct expiry {
    struct inode *inode;
    struct expiry *prev, *next;
};

/* An inode that a change concerns. It holds a reference. */
struct doubt {
    struct inode *inode;
    bool name_too;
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

/* ---- The notifier ---- */

static void send_expiry_locked(struct fs *fs)
{
    struct expiry *expiry = fs->expiries;
    if (!fs->notifier_dismissed) {
        fs_unlock(fs);
        drop_name(fs, expiry->inode, ENTRY_EXPIRE_ONLY);
        /* That waited for a lookup in flight, which may have brought attributes from before the change. */
        inode_drop_attributes(fs, expiry->inode);
        fs_lock(fs);
    }
    DL_DELETE(fs->expiries, expiry);
    inode_unref_locked(fs, expiry->inode);
    free(expiry);
    fs->expiries_sent++;
    pthread_cond_broadcast(&fs->expiry_sent);
}

static size_t pick_victims_locked(struct fs *fs, struct inode **victims)
{
    size_t count = 0;
    for (size_t looked = 0; looked < (size_t)4 * EVICTION_BATCH && count < EVICTION_BATCH; looked++) {
        struct node *node = fs->next_to_evict ? fs->next_to_evict : fs->named;
        if (!node)
            break;
        fs->next_to_evict = node->hh.next;
        const bool above_rows = node->kind == &namespace_kind || node->kind == &table_kind;
        if (!node->inodes || node->handles || above_rows)
            continue;
        node->inodes->refs++;
        victims[count++] = node->inodes;
        fs->eviction_debt_bytes -= MIN(fs->eviction_debt_bytes, node_bytes_locked(node));
    }
    if (count == 0)
        fs->eviction_debt_bytes = 0;
    return count;
}

static void evict_locked(struct fs *fs)
{
    struct inode *victims[EVICTION_BATCH];
    const size_t count = pick_victims_locked(fs, victims);
    const bool by_force = fs->node_bytes > NODE_BYTES_HARD;
    fs_unlock(fs);

    /* Youngest first, since a row is in use for as long as the kernel knows one of its cells. */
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
    while (fs->expiries || !fs->notifier_dismissed) {
        if (fs->expiries)
            send_expiry_locked(fs);
        else if (fs->eviction_debt_bytes >= EVICTION_BATCH_BYTES)
            evict_locked(fs);
        else
            pthread_cond_wait(&fs->notifier_needed, &fs->mutex);
    }
    fs->notifier_done = true;
    fs_unlock(fs);
    return NULL;
}

void cache_count_node_locked(struct fs *fs, const struct node *node)
{
    if (fs->node_bytes <= NODE_BYTES_SOFT)
        return;
    /* Twice, since not every victim goes. */
    fs->eviction_debt_bytes += 2 * node_bytes_locked(node);
    if (fs->eviction_debt_bytes >= EVICTION_BATCH_BYTES)
        pthread_cond_signal(&fs->notifier_needed);
}

/* ---- Doubts ---- */

static void add_doubt_locked(struct buffer *doubts, struct inode *inode, bool name_too)
{
    struct doubt *doubt = buffer_push(doubts, sizeof(*doubt));
    if (!doubt)
        return;
    inode->refs++;
    inode->attributes_cached = false;
    *doubt = (struct doubt){inode, name_too};
}

static void forget_facts_locked(struct node *node)
{
    node->fresh_until = 0;
    node->just_seen_by = 0;
}

static void doubt_locked(struct buffer *doubts, struct node *node, bool may_be_gone)
{
    if (!node)
        return;
    forget_facts_locked(node);
    open_cells_note_change_locked(node, NULL, false);
    /* O_PATH opens a directory without asking us, and an open file goes on showing its own version. */
    const bool directory_may_be_gone = may_be_gone && node->kind->stat && node->kind->type == S_IFDIR;
    for (struct inode *inode = node->attached ? node->inodes : NULL; inode; inode = inode->next)
        if (inode->shared)
            add_doubt_locked(doubts, inode,
                             directory_may_be_gone || (inode->handle && inode == node->inodes));
}

/* The name stays true, so only attributes that the kernel has cached need dropping. */
static void doubt_attributes_locked(struct buffer *doubts, struct node *node, const struct inode *known)
{
    forget_facts_locked(node);
    for (struct inode *inode = node->inodes; inode; inode = inode->next)
        if (inode->attributes_cached && inode != known)
            add_doubt_locked(doubts, inode, false);
}

static void doubt_tree_locked(struct buffer *doubts, struct node *top, bool may_be_gone)
{
    for (struct node *node = top; node; node = node_walk_locked(top, node)) {
        node->shown_time_until = 0;
        doubt_locked(doubts, node, may_be_gone);
    }
}

/* Takes over the caller's reference. Returns its place in the queue, or 0. */
static uint64_t queue_expiry_locked(struct fs *fs, struct inode *inode)
{
    struct expiry *expiry = fs->notifier_dismissed ? NULL : calloc(1, sizeof(*expiry));
    if (!expiry) {
        inode_unref_locked(fs, inode);
        return 0;
    }
    expiry->inode = inode;
    DL_APPEND(fs->expiries, expiry);
    pthread_cond_signal(&fs->notifier_needed);
    return ++fs->expiries_queued;
}

static void send_doubts(struct fs *fs, struct buffer *doubts, bool wait)
{
    struct doubt *items = BUFFER_ITEMS(doubts, struct doubt);
    const size_t count = BUFFER_COUNT(doubts, struct doubt);
    /* If the kernel lacks an inode that we gave it, the reply to that lookup is still on its way. */
    for (size_t i = 0; i < count; i++)
        items[i].name_too |= !inode_drop_attributes(fs, items[i].inode);
    if (count > 0) {
        uint64_t last = 0;
        fs_lock(fs);
        for (size_t i = 0; i < count; i++) {
            if (items[i].name_too)
                last = queue_expiry_locked(fs, items[i].inode);
            else
                inode_unref_locked(fs, items[i].inode);
        }
        while (wait && fs->expiries_sent < last)
            pthread_cond_wait(&fs->expiry_sent, &fs->mutex);
        fs_unlock(fs);
    }
    buffer_free(doubts);
}

void cache_doubt(struct fs *fs, struct node *top)
{
    struct buffer doubts = {0};
    fs_lock(fs);
    doubt_tree_locked(&doubts, top, true);
    fs_unlock(fs);
    send_doubts(fs, &doubts, false);
}

void cache_note_written(struct fs *fs, struct node *node, const struct inode *known)
{
    const int64_t now = store_now(fs->store);
    struct buffer doubts = {0};
    fs_lock(fs);
    for (; node->kind->key != KEY_ROW; node = node_parent_locked(node))
        doubt_attributes_locked(&doubts, node, known);
    doubt_attributes_locked(&doubts, node, known);
    node->shown_time = MAX(node->shown_time, now);
    fs_unlock(fs);
    send_doubts(fs, &doubts, false);
}

/* ---- The listener ---- */

static struct node *find_table_locked(struct fs *fs, const char *table)
{
    struct node *namespace = node_find_locked(fs, fs->root, table_namespace(table));
    return node_find_locked(fs, namespace, slice_of(table_base_name(table)));
}

static struct node *find_by_key_locked(struct fs *fs, struct node *parent, struct slice key,
                                       enum escape_style style)
{
    if (!parent || !parent->children)
        return NULL;
    buffer_clear(&fs->spelling);
    spelling_add(&fs->spelling, key, style);
    return node_find_locked(fs, parent, buffer_slice(&fs->spelling));
}

static struct node *find_cell_locked(struct fs *fs, struct node *row, const struct column *column)
{
    if (slice_is(column->family, SCRATCH_FAMILY))
        return node_find_locked(fs, row, column->qualifier);
    struct buffer key = {0};
    column_format(&key, column->family, column->qualifier);
    struct node *cell = find_by_key_locked(fs, row, buffer_slice(&key), ESCAPE_QUALIFIER);
    buffer_free(&key);
    return cell;
}

/* A write at an old timestamp may leave the newest version as it is. */
static bool replaces(const struct change_result *result)
{
    return result->kind != RESULT_APPEND && result->kind != RESULT_SET_TTL && !result->backdated;
}

static void doubt_row_locked(struct fs *fs, struct buffer *doubts, struct node *row,
                             const struct change *change, int64_t now)
{
    bool whole = change->result_count == 0;
    bool may_remove = whole;
    bool writes = false;
    bool expiring = false;
    for (size_t i = 0; i < change->result_count; i++) {
        const struct change_result result = change_result(change, i, now);
        /* The TTL may end before a timeout that the kernel already has. */
        const bool expires_soon = result.expires < now + LONGEST_TIMEOUT_MS;
        const bool removes =
            result.kind == RESULT_DELETE || result.kind == RESULT_DELETE_VERSION || expires_soon;
        may_remove |= removes;
        writes |= result.kind == RESULT_PUT || result.kind == RESULT_APPEND;
        whole |= result.column.scope != SCOPE_COLUMN;
        struct node *cell = !whole && row->children ? find_cell_locked(fs, row, &result.column) : NULL;
        doubt_locked(doubts, cell, removes);
        if (cell && replaces(&result))
            open_cells_note_change_locked(cell, NULL, true);
        expiring |= expires_soon;
    }
    row->shown_time = MAX(row->shown_time, now);
    if (whole)
        doubt_tree_locked(doubts, row, may_remove);
    else if (may_remove)
        doubt_locked(doubts, row, may_remove);
    else
        doubt_attributes_locked(doubts, row, NULL);
    /* A name would keep its long timeout, and be found after the expiry if the file is open by then. */
    for (size_t i = 0; expiring && i < BUFFER_COUNT(doubts, struct doubt); i++)
        BUFFER_ITEMS(doubts, struct doubt)[i].name_too = true;
    if (writes)
        node_set_held_locked(fs, row, false);
}

static void on_change(struct listener *listener, const struct change *change)
{
    struct fs *fs = CONTAINER_OF(listener, struct fs, listener);
    const int64_t now = store_now(fs->store);
    fs->changes++;
    unsaved_follow_change(fs, change, now);

    struct buffer doubts = {0};
    fs_lock(fs);
    change_times_note_locked(fs, change, now);
    if (fs->notifier_dismissed || change->origin == &fs->origin_known) {
        /* The kernel is no longer listening, or knows. */
    } else if (change->kind == CHANGE_NAMESPACE) {
        doubt_locked(&doubts, node_find_locked(fs, fs->root, slice_of(change->name)), true);
    } else if (change->kind == CHANGE_TABLE) {
        struct node *table = find_table_locked(fs, change->name);
        doubt_tree_locked(&doubts, table, true);
        if (change->dropped && table && table->held_children > 0) /* its empty rows go with it */
            node_detach_locked(fs, table);
    } else {
        struct node *row =
            find_by_key_locked(fs, find_table_locked(fs, change->name), change->row, ESCAPE_ROW);
        if (row)
            doubt_row_locked(fs, &doubts, row, change, now);
    }
    fs_unlock(fs);
    send_doubts(fs, &doubts, change->origin != &fs->origin_busy);
}

int cache_start(struct fs *fs, struct error *err)
{
    const int failure = pthread_create(&fs->notifier, NULL, run_notifier, fs);
    if (failure != 0)
        return error_system(err, -failure, "cannot start a thread");
    fs->listener.returning = on_change;
    store_add_listener(fs->store, &fs->listener);
    return 0;
}

bool cache_dismiss(struct fs *fs)
{
    fs_lock(fs);
    fs->notifier_dismissed = true;
    pthread_cond_signal(&fs->notifier_needed);
    const bool done = fs->notifier_done;
    fs_unlock(fs);
    return done;
}

void cache_close(struct fs *fs)
{
    cache_dismiss(fs);
    pthread_join(fs->notifier, NULL);
    store_remove_listener(fs->store, &fs->listener);
    buffer_free(&fs->spelling);
}
