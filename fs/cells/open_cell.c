#include "fs/cells/open_cell.h"

#include "fs/cells/draft.h"
#include "fs/data/attributes.h"
#include "fs/data/cells.h"
#include "fs/tree/kind.h"

/* A cluster does not report appends from other machines, so a reader asks it for them this often. */
#define FOLLOW_MS 100

void open_cell_update_size(struct fs *fs, struct open_cell *cell)
{
    const uint64_t size =
        (cell->loaded ? cell->content.size : cell->stored_size) + draft_appended_bytes(cell);
    fs_lock(fs);
    cell->size = size;
    fs_unlock(fs);
}

void open_cells_note_change_locked(struct node *node, const struct open_cell *except, bool replaced)
{
    if (!node_is_cell(node))
        return;
    node->changes++;
    for (struct handle *handle = node->handles; handle; handle = handle->next) {
        struct open_cell *cell = open_cell_of(handle);
        if (cell == except)
            continue;
        cell->fresh_until = cell->checked_at = 0;
        cell->replaced |= replaced;
    }
}

/* ---- Loading ---- */

/* What a read of the store has found. */
struct newest {
    struct cell cell;
    struct facts facts;
    uint32_t changes; /* The node's count of changes before the read. */
};

/* The value lies in the request's arena. An absent cell reads as an empty one, with the result ENOENT. */
static int read_newest(struct request *request, struct node *node, bool with_bytes, struct newest *out)
{
    fs_lock(request->fs);
    *out = (struct newest){.cell.value = slice_of(""), .changes = node->changes};
    const bool is_large = node->size > INLINE_BYTES_MAX;
    fs_unlock(request->fs);
    if (with_bytes && is_large && request->call.no_wait)
        return -EAGAIN;
    struct location at;
    int rc = node_locate(request, node, &at);
    if (rc < 0)
        return rc;
    if (glimpse_take(request, node, &out->cell))
        out->facts = (struct facts){.size = out->cell.value.len, .modified_at = out->cell.timestamp};
    else
        rc = cell_read(request, &at, with_bytes ? DETAIL_VALUES : DETAIL_SIZES, &out->cell, &out->facts);
    if (rc == 0)
        facts_remember(request, node, &out->facts);
    return rc;
}

/* Records that the open cell is as new as the read, unless a change has overtaken that. */
static void note_checked(struct request *request, struct open_cell *cell, struct node *node,
                         const struct newest *newest)
{
    fs_lock(request->fs);
    const bool overtaken = node->changes != newest->changes;
    cell->checked_at = overtaken ? 0 : request->started_at;
    cell->fresh_until = overtaken ? 0 : request->started_at + newest->facts.valid_ms;
    cell->replaced = cell->replaced && overtaken;
    fs_unlock(request->fs);
    cell->timestamp = newest->cell.timestamp;
    cell->stored_size = newest->cell.value.len;
    open_cell_update_size(request->fs, cell);
}

static void swap_content(struct fs *fs, struct open_cell *cell, struct content content)
{
    struct content old = cell->content;
    pthread_mutex_lock(&cell->mutex);
    cell->content = content;
    pthread_mutex_unlock(&cell->mutex);
    content_free(&old, &fs->spool);
}

void open_cell_unload(struct fs *fs, struct open_cell *cell)
{
    cell->loaded = false;
    open_cell_update_size(fs, cell);
}

/* From `offset` on, an open file now consists of `rest`. The kernel must forget its copy of that part. */
static void tell_kernel(struct fs *fs, struct inode *inode, uint64_t offset, struct slice rest)
{
    fs_lock(fs);
    inode->pages_digest = 0;
    fs_unlock(fs);
    inode_drop_pages(fs, inode, offset);
    if (rest.len > 0)
        inode_grow(fs, inode, offset + rest.len, slice_tail(rest, rest.len - 1));
}

/* Returns 1 if `value` begins with the open cell's bytes, and otherwise 0. */
static int is_continued_by(struct request *request, const struct open_cell *cell, struct slice value)
{
    struct slice own;
    const int rc = content_view(&cell->content, &own, &request->call.error);
    if (rc < 0)
        return rc;
    const bool continued = slice_starts_with(value, own);
    content_unview(&cell->content, own);
    return continued;
}

/* Makes `value` the open cell's bytes. It has the first `kept` of them already. */
static int take_value(struct request *request, struct open_cell *cell, struct slice value, size_t kept)
{
    struct fs *fs = request->fs;
    if (kept < value.len || kept < cell->content.size) {
        if (request->call.no_wait && cell->handle.inode)
            return -EAGAIN;
        struct content content = {0};
        const int rc = content_keep(&content, &fs->spool, value, &request->call.error);
        if (rc < 0) {
            content_free(&content, &fs->spool);
            return rc;
        }
        swap_content(fs, cell, content);
        if (cell->handle.inode)
            tell_kernel(fs, cell->handle.inode, kept, slice_tail(value, kept));
    }
    cell->loaded = true;
    return 0;
}

static int load(struct request *request, struct open_cell *cell, struct node *node, bool with_bytes,
                struct newest *newest)
{
    const int found = read_newest(request, node, with_bytes, newest);
    if (found < 0 && (found != -ENOENT || draft_replaces(cell)))
        return found;
    struct slice value = newest->cell.value;
    int rc = with_bytes ? draft_lay_over(request, cell, &value) : 0;
    if (rc == 0 && with_bytes)
        rc = is_continued_by(request, cell, value);
    if (rc >= 0 && with_bytes)
        rc = take_value(request, cell, value, rc > 0 ? cell->content.size : 0);
    if (rc < 0)
        return rc;
    note_checked(request, cell, node, newest);
    return found;
}

int open_cell_load(struct request *request, struct open_cell *cell, bool with_bytes)
{
    struct newest newest;
    return load(request, cell, request->node, with_bytes, &newest);
}

int open_cell_merge(struct request *request, struct open_cell *cell)
{
    fs_lock(request->fs);
    struct node *node = cell->handle.inode->node;
    const bool has_changed = cell->checked_at == 0;
    fs_unlock(request->fs);
    struct newest newest;
    const int rc = has_changed && !draft_is_whole_value(cell) ? load(request, cell, node, true, &newest) : 0;
    return rc == -ENOENT ? request_answer(request, 0) : rc;
}

/* ---- Following appends ---- */

static int fetch_appends(struct request *request, struct open_cell *cell, struct node *node)
{
    struct newest newest;
    int rc = read_newest(request, node, false, &newest);
    const size_t own_size = cell->content.size;
    if (rc == 0 && newest.cell.value.len > own_size)
        rc = read_newest(request, node, true, &newest);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    const size_t size = newest.cell.value.len;
    const bool is_same = rc == 0 && size == own_size && newest.cell.timestamp == cell->timestamp;
    rc = rc == 0 && size > own_size ? is_continued_by(request, cell, newest.cell.value) : 0;
    const bool has_grown = rc > 0;
    if (has_grown)
        rc = take_value(request, cell, newest.cell.value, own_size);
    if (rc < 0)
        return rc;
    if (has_grown || is_same) {
        note_checked(request, cell, node, &newest);
    } else {
        /* An append of nothing, or a new TTL, gives the same bytes another timestamp. */
        fs_lock(request->fs);
        cell->replaced |= size != own_size;
        cell->checked_at = request->started_at;
        fs_unlock(request->fs);
    }
    return request_answer(request, 0);
}

/* Brings the open cell as far up to date as it may come without a lock. */
static int follow(struct request *request, struct open_cell *cell, struct node *node)
{
    fs_lock(request->fs);
    const int64_t now = request->started_at;
    const bool is_current = !node->attached || now < cell->fresh_until ||
                            (cell->checked_at != 0 && now < cell->checked_at + FOLLOW_MS);
    const bool replaced = cell->replaced;
    fs_unlock(request->fs);
    if (is_current || draft_replaces(cell) || (cell->loaded && replaced))
        return 0;
    struct newest newest;
    const int rc =
        cell->loaded ? fetch_appends(request, cell, node) : load(request, cell, node, false, &newest);
    /* The open version can still be read when its table is disabled or gone. */
    return rc == -EAGAIN || rc == -EINTR ? rc : request_answer(request, 0);
}

int open_cells_catch_up(struct request *request, struct node *node)
{
    /* The claim on the node keeps its list of handles as it is. */
    int rc = 0;
    for (struct handle *handle = node->handles; rc == 0 && handle; handle = handle->next)
        if (open_cell_of(handle)->loaded)
            rc = follow(request, open_cell_of(handle), node);
    return rc;
}

static bool follows(struct fs *fs, const struct open_cell *cell)
{
    fs_lock(fs);
    const bool replaced = cell->replaced;
    fs_unlock(fs);
    return cell->loaded && !replaced && !draft_replaces(cell);
}

bool open_cells_follow(struct fs *fs, const struct node *node, const struct open_cell *except)
{
    struct handle *handle = node->handles;
    while (handle && (handle == &except->handle || !follows(fs, open_cell_of(handle))))
        handle = handle->next;
    return handle != NULL;
}

/* Adds the bytes without reading the whole value again. Returns false if something else has happened to the
 * cell since the open cell's version. */
static bool take_append(struct request *request, struct open_cell *cell, struct node *node,
                        const struct append *append)
{
    struct fs *fs = request->fs;
    const size_t size = cell->content.size;
    struct newest newest;
    if (size != append->size_before || cell->timestamp != append->timestamp_before ||
        read_newest(request, node, false, &newest) < 0 || newest.cell.timestamp != append->timestamp ||
        newest.cell.value.len != size + append->bytes.len)
        return false;
    pthread_mutex_lock(&cell->mutex);
    const int rc = content_write(&cell->content, &fs->spool, size, append->bytes, &request->call.error);
    pthread_mutex_unlock(&cell->mutex);
    if (rc < 0)
        return false;
    tell_kernel(fs, cell->handle.inode, size, append->bytes);
    note_checked(request, cell, node, &newest);
    return true;
}

/* A reader that this fails for fetches the append itself, at its next read. */
void open_cells_pass_on(struct request *request, struct node *node, const struct open_cell *except,
                        const struct append *append)
{
    for (struct handle *handle = node->handles; handle; handle = handle->next) {
        struct open_cell *cell = open_cell_of(handle);
        if (cell != except && follows(request->fs, cell) && !take_append(request, cell, node, append))
            request_answer(request, fetch_appends(request, cell, node));
    }
}

/* ---- The handle ---- */

static int load_bytes(struct request *request, struct open_cell *cell)
{
    const int rc = cell->loaded ? 0 : open_cell_load(request, cell, true);
    return rc == -ENOENT ? request_answer(request, 0) : rc;
}

static int read_cell(struct request *request, struct buffer *out)
{
    struct open_cell *cell = open_cell_of(request->handle);
    int rc = load_bytes(request, cell);
    if (rc == 0 && request->offset + request->size > cell->content.size)
        rc = follow(request, cell, request->node);
    if (rc == 0)
        rc = content_read(&cell->content, request->offset, request->size, out, &request->call.error);
    return rc < 0 ? rc : draft_read_appended(request, cell, out);
}

static int read_pages(struct request *request, struct buffer *out)
{
    struct open_cell *cell = open_cell_of(request->handle);
    fs_lock(request->fs);
    request->inode->has_pages = true;
    /* EINVAL makes programs fall back from sendfile and splice to `read`. */
    const bool is_uncacheable = cell->uncacheable;
    fs_unlock(request->fs);
    if (is_uncacheable)
        return -EINVAL;
    pthread_mutex_lock(&cell->mutex);
    const int rc = content_read(&cell->content, request->offset, request->size, out, &request->call.error);
    pthread_mutex_unlock(&cell->mutex);
    return rc;
}

static int stat_cell(struct request *request, struct handle *handle, struct facts *facts)
{
    struct open_cell *cell = open_cell_of(handle);
    const int rc = follow(request, cell, request->node);
    if (rc < 0)
        return rc;
    fs_lock(request->fs);
    *facts = (struct facts){
        .size = cell->size,
        .modified_at = cell->timestamp != 0 ? cell->timestamp : request->node->modified_at,
        .valid_ms = cell->draft ? 0 : MAX(cell->fresh_until - request->started_at, 0),
    };
    fs_unlock(request->fs);
    return 0;
}

/* An `fcntl` lock belongs to a process, which may take it through one descriptor and use another. */
static int for_each_locked_cell(struct request *request,
                                int (*action)(struct request *request, struct open_cell *cell))
{
    const bool has_others = !request->lock.is_flock && request->thread != 0 && request->node->handles->next;
    const pid_t process = has_others ? process_of_thread(request->thread) : 0;
    int rc = 0;
    for (struct handle *handle = request->node->handles; rc == 0 && handle; handle = handle->next) {
        struct open_cell *cell = open_cell_of(handle);
        if (handle == request->handle ||
            (has_others &&
             (draft_opener(cell) == process || process_has_thread(process, handle->opening_thread))))
            rc = action(request, cell);
    }
    return rc;
}

static int refresh_cell(struct request *request, struct open_cell *cell)
{
    fs_lock(request->fs);
    const bool is_current = !request->node->attached || request->started_at < cell->fresh_until;
    fs_unlock(request->fs);
    if (is_current || draft_is_whole_value(cell))
        return 0;
    const int rc = open_cell_load(request, cell, cell->loaded);
    return rc == -ENOENT ? request_answer(request, 0) : rc;
}

static int refresh_after_lock(struct request *request)
{
    return for_each_locked_cell(request, refresh_cell);
}

static int publish_before_unlock(struct request *request)
{
    return for_each_locked_cell(request, draft_publish_writes);
}

static int join_cell(struct request *request)
{
    struct open_cell *cell = open_cell_of(request->handle);
    struct location at;
    int rc = node_locate(request, request->node, &at);
    if (rc == 0 && flags_read(request->flags))
        rc = load_bytes(request, cell);
    if (rc == 0 && flags_write(request->flags))
        rc = draft_open(request, cell, request->node, &at, true);
    request->uses_page_cache = !cell->draft && !cell->uncacheable;
    return rc;
}

static void free_cell(struct fs *fs, struct handle *handle)
{
    struct open_cell *cell = open_cell_of(handle);
    draft_free(fs, cell->draft);
    content_free(&cell->content, &fs->spool);
}

static const struct handle_ops cell_ops = {
    .join = join_cell,
    .stat = stat_cell,
    .read = read_cell,
    .read_pages = read_pages,
    .write = draft_write,
    .truncate = draft_truncate,
    .flush = draft_flush,
    .sync = draft_sync,
    .release = draft_release,
    .refresh = refresh_after_lock,
    .publish = publish_before_unlock,
    .seems_closed = draft_seems_closed,
    .free = free_cell,
};

/* ---- Opening ---- */

/* A new cell exists only for the process that is writing it, which reads what it has written so far. */
static int show_own_draft(struct request *request, struct open_cell *cell, struct node *node,
                          struct newest *newest)
{
    fs_lock(request->fs);
    struct open_cell *own = request->thread != 0 ? draft_of_caller_locked(request, node) : NULL;
    fs_unlock(request->fs);
    if (!own)
        return request->creating ? 0 : -ENOENT;
    int rc = draft_copy_bytes(request, own, &newest->cell.value);
    if (rc == 0)
        rc = take_value(request, cell, newest->cell.value, 0);
    open_cell_update_size(request->fs, cell);
    return rc;
}

/* Finds the version that the open starts from. ENOENT if there is none. */
static int find_start(struct request *request, struct open_cell *cell, struct node *node,
                      struct newest *newest)
{
    const int flags = request->flags;
    const bool only_appends = (flags & O_APPEND) && !flags_read(flags) && node->kind->key == KEY_COLUMN;
    if (!(flags & O_TRUNC) && !only_appends && !(request->creating && (flags & O_EXCL)))
        return load(request, cell, node, true, newest);
    cell->loaded = !only_appends;
    cell->checked_at = request->started_at;
    if (request->creating)
        return -ENOENT;
    struct facts facts;
    const int rc = facts_of_stored(request, node, true, &facts);
    if (rc == 0) {
        cell->stored_size = facts.size;
        cell->timestamp = facts.modified_at;
    }
    return rc;
}

/* Makes the kernel's inode fit the version that was opened, or sends the open round again. */
static int fit_inode(struct request *request, struct open_cell *cell, const struct newest *newest)
{
    struct fs *fs = request->fs;
    struct inode *inode = request_inode_to_open(request);
    const bool reads_value = flags_read(request->flags) && !(request->flags & O_TRUNC);
    fs_lock(fs);
    /* The kernel cannot be told to lower a size, and the listener has missed a change that came just now. */
    const bool is_too_large = reads_value && inode->greatest_size > cell->size;
    const bool is_outdated = reads_value && inode->shared && inode->node->changes != newest->changes;
    cell->uncacheable = is_too_large || (cell->draft && (request->flags & O_APPEND));
    if (request->created)
        inode_set_size_locked(inode, cell->size);
    fs_unlock(fs);
    if ((is_too_large || is_outdated) && !request->retried)
        return inode_refuse_open(request);
    request->uses_page_cache = !flags_write(request->flags) && !is_too_large;
    if (reads_value && !request->created)
        inode_show_value(fs, inode, newest->cell.value, request->uses_page_cache);
    return 0;
}

int open_cell_open(struct request *request, struct node *node, const struct location *at)
{
    /* The open has been allowed. Even one that may only write has to read the cell, to write in place. */
    request->call.identity = &identity_self;
    struct open_cell *cell = handle_new(request, &cell_ops, sizeof(*cell));
    if (!cell)
        return -ENOMEM;
    cell->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    struct newest newest = {.cell.value = slice_of("")};
    int rc = find_start(request, cell, node, &newest);
    if ((rc == 0 || rc == -ENOENT) && flags_write(request->flags))
        rc = draft_open(request, cell, node, at, rc == 0);
    else if (rc == -ENOENT)
        rc = show_own_draft(request, cell, node, &newest);
    /* The handle is registered first, so that the listener sees every change that fit_inode does not. */
    rc = handle_open(request, &cell->handle, rc);
    if (rc < 0)
        return rc;
    rc = fit_inode(request, cell, &newest);
    if (rc < 0) {
        request->opened = NULL;
        handle_close(request->fs, &cell->handle);
        return rc;
    }
    draft_opened(request, cell);
    return 0;
}
