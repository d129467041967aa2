#include "fs/handle.h"

void *handle_new(struct request *request, const struct handle_ops *ops, size_t size)
{
    struct handle *handle = calloc(1, size);
    if (!handle) {
        (void)error_no_memory(&request->call.error);
        return NULL;
    }
    handle->ops = ops;
    if (ops->flush)
        writers_init(&handle->writers, request->thread);
    return handle;
}

int handle_open(struct request *request, struct node *node, struct handle *handle, int rc)
{
    if (rc < 0) {
        handle_close(request->fs, handle);
        return rc;
    }
    fs_lock(request->fs);
    handle->node = node;
    node->refs++;
    DL_PREPEND(node->handles, handle);
    fs_unlock(request->fs);
    request->opened = handle;
    return 0;
}

void handle_close(struct fs *fs, struct handle *handle)
{
    handle->ops->free(fs, handle);
    if (handle->node) {
        fs_lock(fs);
        DL_DELETE(handle->node->handles, handle);
        node_unref_locked(fs, handle->node);
        fs_unlock(fs);
    }
    free(handle);
}

int handle_run_once(struct request *request, int (*operation)(struct request *request))
{
    struct handle *handle = request->opened;
    request->opened = NULL;
    request_set_handle(request, handle);
    int rc = operation ? operation(request) : 0;
    if (rc == 0 && handle->ops->release)
        rc = handle->ops->release(request);
    request_set_handle(request, NULL);
    handle_close(request->fs, handle);
    return rc;
}

bool handle_any_draft_locked(const struct node *node)
{
    const struct handle *handle = node->handles;
    while (handle && !handle->ops->is_draft)
        handle = handle->next;
    return handle != NULL;
}

bool handle_any_draft(struct fs *fs, const struct node *node)
{
    fs_lock(fs);
    const bool any = handle_any_draft_locked(node);
    fs_unlock(fs);
    return any;
}

bool handle_any_draft_below(struct fs *fs, struct node *top)
{
    fs_lock(fs);
    struct node *node = top;
    while (node && !(node->attached && handle_any_draft_locked(node)))
        node = node_walk_locked(top, node);
    fs_unlock(fs);
    return node != NULL;
}

struct handle *handle_own_draft_locked(const struct request *request, const struct node *node)
{
    if (request->handle && request->handle->ops->is_draft)
        return request->handle;
    struct handle *handle = node->handles;
    while (handle && !(handle->ops->is_draft && process_has_thread(handle->writers.opener, request->thread)))
        handle = handle->next;
    return handle;
}

struct snapshot {
    struct handle handle;
    struct content content;
};

static int read_snapshot(struct request *request, struct buffer *out)
{
    const struct snapshot *snapshot = (struct snapshot *)request->handle;
    return content_read(&snapshot->content, request->offset, request->size, out, &request->call.error);
}

static void free_snapshot(struct fs *fs, struct handle *handle)
{
    content_free(&((struct snapshot *)handle)->content, &fs->spool);
}

int snapshot_open(struct request *request, struct node *node, struct slice bytes)
{
    static const struct handle_ops ops = {.read = read_snapshot, .free = free_snapshot};
    struct snapshot *snapshot = handle_new(request, &ops, sizeof(*snapshot));
    if (!snapshot)
        return -ENOMEM;
    const int rc = content_keep(&snapshot->content, &request->fs->spool, bytes, &request->call.error);
    return handle_open(request, node, &snapshot->handle, rc);
}
