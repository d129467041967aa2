#include "fs/facts.h"

#include "fs/handle.h"
#include "fs/kind.h"

#define KERNEL_TICKS_MS 25 /* the kernel rounds a timeout up, and counts it by a coarse clock */
#define IO_BLOCK_BYTES (128 * KIB)
#define SHORT_LISTING_BLOCK_BYTES (4 * KIB)

static bool recall(struct request *request, struct node *node, struct facts *out)
{
    fs_lock(request->fs);
    const int64_t left = node->fresh_until - request->started_at;
    const bool usable = left > 0 || (node->just_seen_by == request->thread && request->thread != 0);
    node->just_seen_by = 0;
    *out = (struct facts){node->size, node->modified_at, MAX(left, 0)};
    fs_unlock(request->fs);
    return usable;
}

void facts_remember(struct request *request, struct node *node, struct facts *facts)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool overtaken = fs->changes != request->changes;
    facts->valid_ms = overtaken ? 0 : MIN(facts->valid_ms, LONGEST_TIMEOUT_MS);
    node->size = facts->size;
    node->modified_at = facts->modified_at;
    node->fresh_until = request->started_at + facts->valid_ms;
    node->just_seen_by = 0;
    fs_unlock(fs);
}

void facts_expect_look(struct request *request, struct node *node)
{
    fs_lock(request->fs);
    if (request->fs->changes == request->changes && !handle_any_draft_locked(node))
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

int facts_get(struct request *request, struct node *node, bool reuse, struct facts *out)
{
    int rc = reuse && recall(request, node, out) ? 0 : ask_store(request, node, out);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    fs_lock(request->fs);
    const struct handle *own = handle_own_draft_locked(request, node);
    if (own) {
        *out = (struct facts){own->draft_size, rc == 0 ? out->modified_at : node->modified_at, 0};
        rc = 0;
    } else if (handle_any_draft_locked(node)) {
        out->valid_ms = 0;
    }
    fs_unlock(request->fs);
    return rc;
}

static mode_t mode_of(const struct fs *fs, const struct node_kind *kind)
{
    if (kind->type == S_IFLNK)
        return S_IFLNK | 0777;
    if (kind->type == S_IFDIR)
        return S_IFDIR | (0777 & ~fs->options.umask);
    const mode_t readers = cell_mode(fs) & 0444;
    if (kind->takes_questions)
        return S_IFREG | readers | readers >> 1;
    return S_IFREG | (kind->writable ? cell_mode(fs) : readers);
}

/* The C library lists a directory through a buffer of at least this size, and the kernel sets up as many
 * pages for each request. Only a table is likely to fill them. */
static blksize_t block_size_of(const struct node_kind *kind)
{
    return kind->type == S_IFDIR && kind->key != KEY_TABLE ? SHORT_LISTING_BLOCK_BYTES : IO_BLOCK_BYTES;
}

void facts_reply(struct request *request, struct node *node, const struct facts *facts, bool named)
{
    struct fs *fs = request->fs;
    int64_t valid_ms = node->kind->is_private ? 0 : facts->valid_ms;
    if (!request->call.no_wait)
        valid_ms -= steady_ms() - request->started_at;

    fs_lock(fs);
    /* The listener has passed over a node that the kernel did not know yet. */
    if (node->fresh_until <= request->started_at)
        valid_ms = 0;
    const uint64_t inode = node_inode_locked(node);
    const bool removed = !node->attached && !node->kind->is_private;
    node->lookups += named;
    fs_unlock(fs);

    const double timeout = (double)MAX(valid_ms - KERNEL_TICKS_MS, 0) / 1000;
    const struct timespec time = {facts->modified_at / 1000, facts->modified_at % 1000 * 1000000};
    request->entry = (struct fuse_entry_param){
        .ino = node_id(fs, node),
        .attr_timeout = timeout,
        .entry_timeout = timeout,
        .attr.st_ino = inode,
        .attr.st_mode = mode_of(fs, node->kind),
        .attr.st_nlink = !removed, /* for a directory, 1 tells `find` that subdirectories are not counted */
        .attr.st_uid = fs->options.uid,
        .attr.st_gid = fs->options.gid,
        .attr.st_size = (off_t)facts->size,
        .attr.st_blksize = block_size_of(node->kind),
        .attr.st_blocks = (blkcnt_t)((facts->size + 511) / 512),
        .attr.st_atim = time,
        .attr.st_mtim = time,
        .attr.st_ctim = time,
    };
}
