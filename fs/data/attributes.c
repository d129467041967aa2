#include "fs/data/attributes.h"

#include "fs/cells/draft.h"
#include "fs/tree/kind.h"

#define KERNEL_TICKS_MS 25 /* the kernel rounds a timeout up, and counts it by a coarse clock */
#define HELD_TIME_MS (3600 * 1000)
#define IO_BLOCK_BYTES (128 * KIB)
#define SHORT_LISTING_BLOCK_BYTES (4 * KIB)

static bool recall(struct request *request, struct node *node, struct facts *out)
{
    fs_lock(request->fs);
    const int64_t left = node->fresh_until - request->started_at;
    const bool usable = left > 0 || (node->just_seen_by == request->thread && request->thread != 0);
    node->just_seen_by = 0;
    *out = (struct facts){node->size, node->modified_at, MAX(left, 0), node->measured};
    fs_unlock(request->fs);
    return usable;
}

void facts_remember(struct request *request, struct node *node, struct facts *facts)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool overtaken = fs->changes != request->changes;
    facts->valid_ms = overtaken ? 0 : MIN(facts->valid_ms, LONGEST_TIMEOUT_MS);
    node->measured = facts->measured;
    node->size = facts->size;
    node->modified_at = facts->modified_at;
    node->fresh_until = request->started_at + facts->valid_ms;
    node->just_seen_by = 0;
    fs_unlock(fs);
}

void facts_expect_look(struct request *request, struct node *node)
{
    fs_lock(request->fs);
    if (request->fs->changes == request->changes && !draft_exists_locked(node))
        node->just_seen_by = request->thread;
    fs_unlock(request->fs);
}

static int ask_store(struct request *request, struct node *node, struct facts *out)
{
    fs_lock(request->fs);
    const struct node *parent = node_parent_locked(node);
    *out = (struct facts){.modified_at = (parent ? parent : node)->modified_at, .valid_ms = NEVER};
    fs_unlock(request->fs);
    int rc = node->kind->stat ? node->kind->stat(request, node, out) : 0;
    if (rc == -ENOENT || (rc == -EINVAL && request->call.error.reason == REASON_NO_FAMILY))
        return request_answer(request, -ENOENT);
    if (rc >= 0)
        facts_remember(request, node, out);
    return MIN(rc, 0);
}

int facts_of_stored(struct request *request, struct node *node, bool reuse, struct facts *out)
{
    return reuse && recall(request, node, out) ? 0 : ask_store(request, node, out);
}

int facts_get(struct request *request, struct node *node, bool reuse, struct facts *out)
{
    int rc = facts_of_stored(request, node, reuse, out);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    fs_lock(request->fs);
    /* A caller that we cannot see may be anybody, so it is shown a draft only in place of nothing. */
    const struct open_cell *own =
        request->thread != 0 || rc < 0 ? draft_of_caller_locked(request, node) : NULL;
    if (own) {
        *out =
            (struct facts){.size = own->size, .modified_at = rc == 0 ? out->modified_at : node->modified_at};
        rc = 0;
    } else if (draft_exists_locked(node)) {
        out->valid_ms = 0;
    }
    fs_unlock(request->fs);
    return rc;
}

int facts_measured(struct request *request, struct node *node, struct facts *out)
{
    const int rc = facts_get(request, node, true, out);
    return rc == 0 && !out->measured && node->kind->measure ? node->kind->measure(request, node, out) : rc;
}

static mode_t mode_of(const struct fs *fs, const struct node_kind *kind)
{
    if (kind->type == S_IFLNK)
        return S_IFLNK | 0777;
    if (kind->type == S_IFDIR)
        return S_IFDIR | (0777 & ~fs->access.umask);
    const mode_t cell_mode = 0666 & ~fs->access.umask;
    const mode_t readers = cell_mode & 0444;
    if (kind->takes_questions)
        return S_IFREG | readers | readers >> 1;
    /* A copy of an output gets its mode, and must be writable for the same `cp` to work again. */
    return S_IFREG | (kind->writable ? cell_mode : readers | S_IWUSR);
}

/* The C library lists a directory through a buffer of at least this size, and the kernel sets up as many
 * pages for each request. Only a table is likely to fill them. */
static blksize_t block_size_of(const struct node_kind *kind)
{
    return kind->type == S_IFDIR && kind->key != KEY_TABLE ? SHORT_LISTING_BLOCK_BYTES : IO_BLOCK_BYTES;
}

static double timeout_of(int64_t valid_ms)
{
    return (double)MAX(valid_ms - KERNEL_TICKS_MS, 0) / 1000;
}

/* Returns for how long the kernel may keep the inode's name and attributes. */
static int64_t validity_locked(const struct request *request, const struct inode *inode,
                               const struct facts *facts)
{
    const struct node *node = inode->node;
    /* The listener has passed over an inode that the kernel did not know yet. */
    if (node->kind->is_private || node->fresh_until <= request->started_at ||
        (node_is_cell(node) && !inode->shared))
        return 0;
    return facts->valid_ms - (request->call.no_wait ? 0 : steady_ms() - request->started_at);
}

/* `tar` fails if the time of a directory moves while it has that open. So a thread goes on seeing the time
 * that it saw first. Returns false if some thread sees another time than `*time`, which the kernel then must
 * not cache. */
static bool hold_time_locked(const struct request *request, const struct node *node, int64_t *time)
{
    const int64_t true_time = *time;
    bool is_the_same_for_all = true;
    for (struct handle *handle = node->kind->type == S_IFDIR ? node->handles : NULL; handle;
         handle = handle->next) {
        if (handle->held_time == 0 || request->started_at > handle->opened_at + HELD_TIME_MS)
            handle->held_time = true_time;
        is_the_same_for_all &= handle->held_time == true_time;
        if (handle->opening_thread == request->thread)
            *time = handle->held_time;
    }
    return is_the_same_for_all;
}

static void fill_reply_locked(struct request *request, struct inode *inode, const struct facts *facts,
                              bool attributes_are_whole)
{
    const struct fs *fs = request->fs;
    const struct node *node = inode->node;
    const double timeout = timeout_of(validity_locked(request, inode, facts));
    const bool removed = !node->attached && !node->kind->is_private;
    int64_t shown = facts->modified_at;
    const bool may_cache = attributes_are_whole && hold_time_locked(request, node, &shown) && timeout > 0;
    const struct timespec time = {shown / 1000, shown % 1000 * 1000000};
    inode->attributes_cached |= may_cache;
    inode->cached_time = shown;
    inode->cached_until = may_cache ? request->started_at + facts->valid_ms : 0;
    request->entry = (struct fuse_entry_param){
        .ino = inode_id(fs, inode),
        .attr_timeout = may_cache ? timeout : 0,
        .entry_timeout = timeout,
        .attr.st_ino = node_inode_locked(node),
        .attr.st_mode = mode_of(fs, node->kind),
        .attr.st_nlink = !removed, /* for a directory, 1 tells `find` that subdirectories are not counted */
        .attr.st_uid = fs->access.uid,
        .attr.st_gid = fs->access.gid,
        .attr.st_size = (off_t)facts->size,
        .attr.st_blksize = block_size_of(node->kind),
        .attr.st_blocks = (blkcnt_t)((facts->size + 511) / 512),
        .attr.st_atim = time,
        .attr.st_mtim = time,
        .attr.st_ctim = time,
    };
}

void facts_reply(struct request *request, const struct facts *facts)
{
    struct fs *fs = request->fs;
    struct inode *inode = request->inode;
    /* A stream shows the size 0 to `fstat`, but the kernel must not adopt that, or splice would find it
     * empty. It must for a seek to the end, which is the request that names a handle. */
    const bool is_ignored = request->node->kind->is_stream && !request->handle;
    fs_lock(fs);
    /* On a smaller size the kernel clears the rest of the last page, which may lie in somebody's pipe. */
    const bool drops_pages = !inode->handle && inode->has_pages && facts->size < inode->greatest_size;
    inode->has_pages &= !drops_pages;
    if (!is_ignored)
        inode_tell_size_locked(inode, facts->size);
    fill_reply_locked(request, inode, facts, true);
    fs_unlock(fs);
    if (drops_pages)
        inode_drop_pages(fs, inode, 0);
    else if (is_ignored)
        inode_drop_attributes(fs, inode);
}

int facts_reply_entry(struct request *request, struct facts facts)
{
    struct fs *fs = request->fs;
    struct node *node = request->child;
    fs_lock(fs);
    struct inode *inode =
        request->created ? request->created : inode_for_lookup_locked(request, node, facts.size);
    if (inode) {
        /* An open can raise the size of a private inode to that of any version, and `stat` asks again. */
        if (!inode->shared && !request->created)
            facts.size = 0;
        inode_tell_size_locked(inode, facts.size);
        inode->lookups++;
        fill_reply_locked(request, inode, &facts, facts.measured || !node->kind->measure);
        if (!request->created)
            inode_unref_locked(fs, inode);
    }
    fs_unlock(fs);
    return inode ? 0 : error_no_memory(&request->call.error);
}
