#include "fs/request/retry.h"

#define RETRY_MS 10000 /* A retry that has not come by then has failed on its way. */

/* An open that was answered with ESTALE. */
struct retry {
    pid_t thread;
    uint64_t number; /* The file's inode number, since its node may be freed before the retry comes. */
    fuse_ino_t id;   /* The inode that was refused. */
    int64_t wanted_until;
};

static void remove_retry_locked(struct fs *fs, struct retry *retry)
{
    *retry = BUFFER_ITEMS(&fs->tree.retries, struct retry)[BUFFER_COUNT(&fs->tree.retries, struct retry) - 1];
    fs->tree.retries.len -= sizeof(*retry);
}

/* Finds the retry that is expected of the request's thread or, with `any_thread`, one of any thread for the
 * node. A thread makes one open at a time, so its retry counts even if the name has come to mean another
 * file. */
static struct retry *find_retry_locked(const struct request *request, const struct node *node,
                                       bool any_thread)
{
    struct fs *fs = request->fs;
    const uint64_t number = fs->tree.retries.len > 0 ? node_inode_locked(node) : 0;
    for (size_t i = BUFFER_COUNT(&fs->tree.retries, struct retry); i-- > 0;) {
        struct retry *retry = &BUFFER_ITEMS(&fs->tree.retries, struct retry)[i];
        const bool is_own = retry->thread == request->thread;
        if (retry->wanted_until < request->started_at)
            remove_retry_locked(fs, retry);
        else if (retry->number == number ? any_thread || is_own : is_own && request->thread != 0)
            return retry;
    }
    return NULL;
}

int inode_refuse_open(struct request *request)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    if (request->thread != 0)
        inode_end_retry_locked(request, request->node);
    const struct retry retry = {request->thread, node_inode_locked(request->node),
                                inode_id(fs, request->inode), steady_ms() + RETRY_MS};
    buffer_add(&fs->tree.retries, slice_at(&retry, sizeof(retry)));
    const bool noted = !fs->tree.retries.failed;
    fs->tree.retries.failed = false;
    fs_unlock(fs);
    return noted ? request_answer(request, -ESTALE) : error_no_memory(&request->call.error);
}

void inode_recognize_retry(struct request *request)
{
    fs_lock(request->fs);
    const struct retry *retry = find_retry_locked(request, request->node, false);
    /* A retry that reaches another file has looked it up, and so has a private inode. */
    request->retried =
        retry && (retry->number == node_inode_locked(request->node) || !request->inode->shared);
    request->retried_here = retry && retry->id == inode_id(request->fs, request->inode);
    fs_unlock(request->fs);
}

void inode_end_retry_locked(const struct request *request, const struct node *node)
{
    struct retry *retry = find_retry_locked(request, node, false);
    if (retry)
        remove_retry_locked(request->fs, retry);
}

/* Callers outside our pid namespace all have the thread id 0. Their retries could not be told apart, so they
 * get private inodes, and never need a retry. */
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
