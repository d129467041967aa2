#include "fs/tree/inode.h"

#include <linux/fuse.h>
#include <sys/uio.h>
#include <xxhash.h>

#include "fs/tree/handle.h"
#include "fs/tree/kind.h"

#define RETRY_MS 10000 /* A retry that has not come by then has failed on its way. */
#define FILL_BYTES_MAX (128 * KIB)
#define HIDDEN_SIZE (UINT64_C(1) << 60)

/* An open that was answered with ESTALE. */
struct retry {
    pid_t thread;
    uint64_t number; /* The file's inode number, since its node may be freed before the retry comes. */
    fuse_ino_t id;   /* The inode that was refused. */
    int64_t wanted_until;
};

/* ---- Retries ---- */

static void remove_retry_locked(struct fs *fs, struct retry *retry)
{
    *retry = BUFFER_ITEMS(&fs->retries, struct retry)[BUFFER_COUNT(&fs->retries, struct retry) - 1];
    fs->retries.len -= sizeof(*retry);
}

/* Finds a retry that is expected for the node, from the request's thread or from any. */
static struct retry *find_retry_locked(const struct request *request, const struct node *node,
                                       bool any_thread)
{
    struct fs *fs = request->fs;
    const uint64_t number = fs->retries.len > 0 ? node_inode_locked(node) : 0;
    for (size_t i = BUFFER_COUNT(&fs->retries, struct retry); i-- > 0;) {
        struct retry *retry = &BUFFER_ITEMS(&fs->retries, struct retry)[i];
        if (retry->wanted_until < request->started_at)
            remove_retry_locked(fs, retry);
        else if (retry->number == number && (any_thread || retry->thread == request->thread))
            return retry;
    }
    return NULL;
}

int inode_refuse_open(struct request *request)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const struct retry retry = {request->thread, node_inode_locked(request->node),
                                inode_id(fs, request->inode), steady_ms() + RETRY_MS};
    buffer_add(&fs->retries, slice_at(&retry, sizeof(retry)));
    const bool noted = !fs->retries.failed;
    fs->retries.failed = false;
    fs_unlock(fs);
    return noted ? request_answer(request, -ESTALE) : error_no_memory(&request->call.error);
}

void inode_recognize_retry(struct request *request)
{
    fs_lock(request->fs);
    const struct retry *retry = find_retry_locked(request, request->node, false);
    request->retried = retry != NULL;
    request->retried_here = retry && retry->id == inode_id(request->fs, request->inode);
    fs_unlock(request->fs);
}

void inode_end_retry_locked(const struct request *request, const struct node *node)
{
    struct retry *retry = find_retry_locked(request, node, false);
    if (retry)
        remove_retry_locked(request->fs, retry);
}

/* ---- Lifetime ---- */

struct inode *inode_new_locked(struct fs *fs, struct node *node)
{
    struct inode *inode = malloc(sizeof(*inode));
    if (!inode)
        return NULL;
    *inode = (struct inode){.node = node, .refs = 1, .reserved = true};
    DL_PREPEND(node->inodes, inode);
    fs->node_bytes += sizeof(*inode);
    return inode;
}

/* Callers outside our pid namespace all have the thread id 0. Their retries could not be told apart, so they
 * get private inodes, and never need one. */
static bool may_share_locked(const struct request *request, const struct node *node)
{
    if (node->kind->type != S_IFREG)
        return true;
    return !node->kind->is_private && !node->handles && request->thread != 0 &&
           !find_retry_locked(request, node, true);
}

struct inode *inode_for_lookup_locked(const struct request *request, struct node *node, uint64_t size)
{
    if (!may_share_locked(request, node))
        return inode_new_locked(request->fs, node);
    struct inode *inode = node->inodes;
    const bool size_is_right = inode && inode->least_size == size && inode->greatest_size == size;
    if (inode && !inode->reserved && (size_is_right || node->kind->type != S_IFREG)) {
        inode->refs++;
    } else if ((inode = inode_new_locked(request->fs, node))) {
        inode_set_size_locked(inode, size);
    } else {
        return NULL;
    }
    inode->shared = true;
    inode->reserved = false;
    return inode;
}

void inode_unref_locked(struct fs *fs, struct inode *inode)
{
    if (!inode || --inode->refs > 0 || inode->lookups > 0)
        return;
    struct node *node = inode->node;
    node->refs++;
    DL_DELETE(node->inodes, inode);
    fs->node_bytes -= sizeof(*inode);
    free(inode);
    node_unref_locked(fs, node);
}

void inode_forget(struct fs *fs, struct inode *inode, uint64_t lookups)
{
    fs_lock(fs);
    inode->refs++;
    inode->lookups -= MIN(lookups, inode->lookups);
    inode_unref_locked(fs, inode);
    fs_unlock(fs);
}

void inodes_free(struct node *node)
{
    while (node->inodes) {
        struct inode *inode = node->inodes;
        node->inodes = inode->next;
        free(inode);
    }
}

void inodes_hand_over_locked(struct node *from, struct node *to)
{
    struct inode *inode;
    struct inode *following;
    DL_FOREACH_SAFE (from->inodes, inode, following) {
        if (!inode->handle)
            continue;
        DL_DELETE(from->inodes, inode);
        DL_APPEND(to->inodes, inode);
        DL_DELETE(from->handles, inode->handle);
        DL_APPEND(to->handles, inode->handle);
        inode->node = to;
    }
}

/* ---- The kernel's copy of the size and the bytes ---- */

void kernel_notify(const struct fs *fs, int code, struct slice head, struct slice tail)
{
    struct fuse_out_header header = {.len = (uint32_t)(sizeof(header) + head.len + tail.len), .error = code};
    const struct iovec parts[] = {
        {&header, sizeof(header)}, {(void *)head.data, head.len}, {(void *)tail.data, tail.len}};
    UNUSED const ssize_t written = writev(fs->device, parts, COUNT_OF(parts));
}

bool inode_drop_attributes(struct fs *fs, struct inode *inode)
{
    return fuse_lowlevel_notify_inval_inode(fs->session, inode_id(fs, inode), -1, 0) == 0;
}

void inode_drop_pages(struct fs *fs, struct inode *inode, uint64_t offset)
{
    fuse_lowlevel_notify_inval_inode(fs->session, inode_id(fs, inode), (off_t)offset, 0);
}

/* The kernel puts the bytes into its page cache, and raises its size to their end. */
static void store_pages(struct fs *fs, const struct inode *inode, uint64_t offset, struct slice bytes)
{
    const struct fuse_notify_store_out notice = {
        .nodeid = inode_id(fs, inode), .offset = offset, .size = (uint32_t)bytes.len};
    kernel_notify(fs, FUSE_NOTIFY_STORE, slice_at(&notice, sizeof(notice)), bytes);
}

void inode_grow(struct fs *fs, struct inode *inode, uint64_t size, struct slice last_bytes)
{
    fs_lock(fs);
    const bool may_be_smaller = inode->least_size < size;
    inode->has_pages |= may_be_smaller;
    inode_note_growth_locked(inode, size);
    fs_unlock(fs);
    if (!may_be_smaller)
        return;
    inode_drop_attributes(fs, inode); /* A smaller size may still be on its way. */
    store_pages(fs, inode, size - last_bytes.len, last_bytes);
}

void inode_show_value(struct fs *fs, struct inode *inode, struct slice value, bool fill)
{
    const uint64_t digest = XXH3_64bits(value.data, value.len) | 1;
    fs_lock(fs);
    const bool had_pages = inode->has_pages;
    const bool pages_are_right = had_pages && inode->pages_digest == digest;
    const bool fills = fill && !pages_are_right && value.len > 0 && value.len <= FILL_BYTES_MAX;
    inode->has_pages = pages_are_right || fills;
    inode->pages_digest = digest;
    fs_unlock(fs);

    /* Old pages are dropped, never overwritten: splice may have left them in somebody's pipe. */
    if (had_pages && !pages_are_right)
        inode_drop_pages(fs, inode, 0);
    if (value.len > 0)
        inode_grow(fs, inode, value.len, slice_tail(value, value.len - 1));
    if (fills)
        store_pages(fs, inode, 0, value);
}

void inode_hide_size(struct fs *fs, struct inode *inode)
{
    inode_grow(fs, inode, HIDDEN_SIZE, slice_of("\n"));
}
