/* The requests about open files and directories. */
#include "fs/facts.h"
#include "fs/kind.h"
#include "fs/listing.h"
#include "fs/operations.h"

/* Without the page cache, each read gets the bytes of its own open, and never those of a later version. */
static struct fuse_file_info file_info(const struct handle *handle)
{
    return (struct fuse_file_info){.fh = (uintptr_t)handle, .direct_io = 1, .noflush = !handle->ops->flush};
}

static int check_may_open(struct request *request, const struct node_kind *kind)
{
    if (!flags_write(request->flags) || kind->takes_questions)
        return 0;
    if (!kind->writable)
        return request_refuse(request, -EACCES, "this file can only be read");
    return request_check_writable(request);
}

/* The kernel still had the name of a file that is gone. ESTALE makes it look again, and create the file if
 * that was asked for, which it does not tell us. It does so once, so if the same happens again a writer goes
 * ahead. */
static int open_vanished(struct request *request)
{
    struct node *node = request->node;
    fs_lock(request->fs);
    const bool retried = node->retried_by == request->thread;
    node->retried_by = request->thread;
    fs_unlock(request->fs);
    request_answer(request, 0);
    if (!retried)
        return -ESTALE;
    if (!flags_write(request->flags))
        return -ENOENT;
    request->creating = true;
    return node->kind->open(request, node);
}

static int serve_open(struct request *request)
{
    struct node *node = request->node;
    int rc = check_may_open(request, node->kind);
    if (rc == 0)
        rc = node->kind->open(request, node);
    const bool vanished = rc == -ENOENT || (rc == -EINVAL && request->call.error.reason == REASON_NO_FAMILY);
    if (vanished && node->kind->stat)
        rc = open_vanished(request);
    if (rc == 0) {
        fs_lock(request->fs);
        node->retried_by = 0;
        fs_unlock(request->fs);
    }
    return rc;
}

static void reply_open(struct request *request)
{
    const struct fuse_file_info file = file_info(request->opened);
    fuse_reply_open(request->req, &file);
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_open, .reply = reply_open};
    request_submit(req, id, &(struct request){.service = &service, .flags = file->flags & ~O_EXCL});
}

static int create_child(struct request *request)
{
    int rc = request_new_child(request);
    if (rc < 0)
        return rc;
    struct node *node = request->child;
    if (!node->kind->open)
        return request_refuse(request, -EPERM,
                              "a file can be made only in a row: NAMESPACE/TABLE/ROW/FAMILY:QUALIFIER");
    request->creating = true;
    rc = check_may_open(request, node->kind);
    if (rc == 0)
        rc = request_claim(request, node, NULL, false);
    return rc < 0 ? rc : node->kind->open(request, node);
}

/* The kernel may not keep the name: others are not to find it before it is published. */
static void reply_with_new_child(struct request *request, uint64_t size)
{
    struct facts facts = {.size = size, .modified_at = store_now(request->fs->store)};
    facts_remember(request, request->child, &facts);
    facts_reply(request, request->child, &facts, true);
}

static int serve_create(struct request *request)
{
    const int rc = create_child(request);
    if (rc == 0)
        reply_with_new_child(request, request->opened->draft_size);
    return rc;
}

static void reply_create(struct request *request)
{
    const struct fuse_file_info file = file_info(request->opened);
    fuse_reply_create(request->req, &request->entry, &file);
}

static void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_create, .reply = reply_create};
    request_submit(
        req, parent,
        &(struct request){.service = &service, .name = slice_of(name), .mode = mode, .flags = file->flags});
}

/* `tar --xattrs` makes a file this way. */
static int serve_mknod(struct request *request)
{
    if (!S_ISREG(request->mode))
        return request_refuse(request, -EPERM, "a store has no devices, pipes or sockets");
    if (request->call.no_wait)
        return -EAGAIN;
    int rc = create_child(request);
    if (rc == 0)
        rc = handle_run_once(request, NULL);
    if (rc == 0)
        reply_with_new_child(request, 0);
    return rc;
}

static void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t device UNUSED)
{
    static const struct service service = {.serve = serve_mknod, .reply = reply_entry};
    request_submit(
        req, parent,
        &(struct request){
            .service = &service, .name = slice_of(name), .mode = mode, .flags = O_WRONLY | O_EXCL});
}

static int serve_opendir(struct request *request)
{
    struct facts facts;
    const int rc = facts_get(request, request->node, true, &facts);
    return rc < 0 ? rc : listing_open(request, request->node);
}

static void reply_opendir(struct request *request)
{
    fuse_reply_open(request->req, &(struct fuse_file_info){.fh = (uintptr_t)request->opened});
}

static void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file UNUSED)
{
    static const struct service service = {.serve = serve_opendir, .reply = reply_opendir};
    request_submit(req, id, &(struct request){.service = &service});
}

static int claim_handle(struct request *request)
{
    return request_claim(request, request->handle->ops->is_draft ? request->node : NULL, NULL, false);
}

static int serve_read(struct request *request)
{
    const int rc = claim_handle(request);
    if (rc < 0 || !request->handle->ops->read)
        return rc;
    return request->handle->ops->read(request, request_out(request));
}

static void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_read, .reply = reply_bytes};
    request_submit(
        req, id,
        &(struct request){
            .service = &service, .handle = handle_of(file), .offset = (uint64_t)offset, .size = size});
}

static int serve_write(struct request *request)
{
    const int rc = claim_handle(request);
    if (rc == -EINTR && request->fs->stopping)
        request->handle->spoiled = true;
    if (rc < 0)
        return rc;
    writers_add(&request->handle->writers, request->thread);
    return request->handle->ops->write(request);
}

static void reply_write(struct request *request)
{
    fuse_reply_write(request->req, request->bytes.len);
}

static void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_write, .reply = reply_write};
    request_submit(req, id,
                   &(struct request){.service = &service,
                                     .handle = handle_of(file),
                                     .bytes = slice_at(data, size),
                                     .offset = (uint64_t)offset,
                                     .flags = file->flags});
}

static int serve_flush(struct request *request)
{
    if (!request->handle->ops->flush)
        return 0;
    const int rc = claim_handle(request);
    if (rc < 0)
        return rc;
    request->handle->writers.closed_last = true;
    return request->handle->spoiled ? -EIO : request->handle->ops->flush(request);
}

static void on_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_flush, .closes = true};
    request_submit(req, id, &(struct request){.service = &service, .handle = handle_of(file)});
}

static int serve_fsync(struct request *request)
{
    int rc = claim_handle(request);
    if (rc == 0 && request->handle->ops->sync)
        rc = request->handle->spoiled ? -EIO : request->handle->ops->sync(request);
    return rc < 0 ? rc : store_sync(request->fs->store, &request->call);
}

static void on_fsync(fuse_req_t req, fuse_ino_t id, int data_only UNUSED, struct fuse_file_info *file)
{
    static const struct service service = {.serve = serve_fsync};
    request_submit(req, id, &(struct request){.service = &service, .handle = handle_of(file)});
}

static int serve_release(struct request *request)
{
    struct handle *handle = request->handle;
    int rc = handle->ops->frees_slowly && request->call.no_wait ? -EAGAIN : claim_handle(request);
    if (rc == 0 && handle->ops->release && !handle->spoiled)
        rc = handle->ops->release(request);
    if (rc == -EAGAIN && request->call.no_wait)
        return rc;
    request_set_handle(request, NULL);
    handle_close(request->fs, handle);
    return rc;
}

static const struct service release_service = {.serve = serve_release, .releases = true};

static void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    struct handle *handle = handle_of(file);
    request_submit(req, id,
                   &(struct request){.service = &release_service,
                                     .handle = handle,
                                     .precedes = handle->ops->flush != NULL});
}

static int serve_ioctl(struct request *request)
{
    if (!request->handle->ops->control)
        return -ENOTTY;
    request->number = claim_handle(request);
    if (request->number == 0)
        request->number = request->handle->ops->control(request, request_out(request));
    return request->number;
}

static void reply_ioctl(struct request *request)
{
    fuse_reply_ioctl(request->req, request->number, request_out(request)->data, request_out(request)->len);
}

static void on_ioctl(fuse_req_t req, fuse_ino_t id, unsigned command, void *argument UNUSED,
                     struct fuse_file_info *file, unsigned flags UNUSED, const void *in, size_t in_size,
                     size_t out_size UNUSED)
{
    static const struct service service = {.serve = serve_ioctl, .reply = reply_ioctl};
    request_submit(req, id,
                   &(struct request){.service = &service,
                                     .handle = handle_of(file),
                                     .bytes = slice_at(in, in_size),
                                     .command = command});
}

/* After ENOSYS the kernel would copy by itself, trusting a size that may be another version's. After this
 * answer `cp` reads and writes. */
static void on_copy_file_range(fuse_req_t req, fuse_ino_t from UNUSED, off_t from_offset UNUSED,
                               struct fuse_file_info *from_file UNUSED, fuse_ino_t to UNUSED,
                               off_t to_offset UNUSED, struct fuse_file_info *to_file UNUSED,
                               size_t len UNUSED, int flags UNUSED)
{
    fuse_reply_err(req, EINVAL);
}

void file_operations(struct fuse_lowlevel_ops *ops)
{
    ops->open = on_open;
    ops->create = on_create;
    ops->mknod = on_mknod;
    ops->opendir = on_opendir;
    ops->read = on_read;
    ops->readdir = on_read;
    ops->write = on_write;
    ops->flush = on_flush;
    ops->fsync = on_fsync;
    ops->fsyncdir = on_fsync;
    ops->release = on_release;
    ops->releasedir = on_release;
    ops->ioctl = on_ioctl;
    ops->copy_file_range = on_copy_file_range;
}

/* The kernel drops the RELEASE of a file that was closed just before the unmount. */
void files_close_all(struct fs *fs)
{
    for (struct node *node = fs->root; node; node = node_walk_locked(fs->root, node)) {
        node->refs++; /* the walk needs it, and nodes_free comes next */
        while (node->handles) {
            struct handle *handle = node->handles;
            struct request release = {.service = &release_service, .fs = fs, .node = node, .handle = handle};
            if (handle->ops->flush && writers_have_left(&handle->writers, fs, node_inode(fs, node)))
                request_complete(&release, &fs->workspace);
            else
                handle_close(fs, handle);
        }
    }
}
