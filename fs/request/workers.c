#include "fs/request/workers.h"

#define IDLE_MS 5000

struct worker {
    struct fs *fs;
    pthread_t thread;
    struct worker *next;
};

/* Waits for a request to take. Returns NULL once there has been nothing to do for a while. */
static struct request *next_request_locked(struct fs *fs)
{
    int waited = 0;
    while (fs->pool.untaken_requests == 0 && waited == 0 && !fs->pool.dismissed)
        waited = condition_wait_ms(&fs->pool.work_arrived, &fs->mutex, IDLE_MS);
    struct request *request;
    DL_FOREACH (fs->pool.deferred, request) {
        if (request->taken)
            continue;
        request->taken = true;
        fs->pool.untaken_requests--;
        break;
    }
    return request;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct fs *fs = worker->fs;
    struct workspace workspace = {0};
    fs_lock(fs);
    for (struct request *request; (request = next_request_locked(fs));) {
        fs->pool.idle_workers--;
        struct inode *inode = request->inode;
        fs_unlock(fs);
        request_complete(request, &workspace);
        free(request);
        fs_lock(fs);
        inode_unref_locked(fs, inode);
        fs->pool.idle_workers++;
    }
    fs->pool.idle_workers--;
    fs->pool.worker_count--;
    LL_PREPEND(fs->pool.retired_workers, worker);
    fs_unlock(fs);
    workspace_free(&workspace);
    return NULL;
}

static void join_retired_locked(struct fs *fs)
{
    while (fs->pool.retired_workers) {
        struct worker *worker = fs->pool.retired_workers;
        fs->pool.retired_workers = worker->next;
        pthread_join(worker->thread, NULL);
        free(worker);
    }
}

static void hire_locked(struct fs *fs)
{
    join_retired_locked(fs);
    struct worker *worker = calloc(1, sizeof(*worker));
    if (!worker)
        return;
    worker->fs = fs;
    if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
        free(worker);
        return;
    }
    fs->pool.worker_count++;
    fs->pool.idle_workers++;
}

/* Copies the arguments too, since they lie in the loop's buffer, which the next request overwrites. */
static struct request *copy_request(const struct request *request)
{
    struct request *copy =
        malloc(sizeof(*copy) + request->name.len + request->attribute.len + request->bytes.len);
    if (!copy)
        return NULL;
    memcpy(copy, request, sizeof(*copy));
    uint8_t *name = (uint8_t *)(copy + 1);
    uint8_t *attribute = slice_write(name, request->name);
    uint8_t *bytes = slice_write(attribute, request->attribute);
    slice_write(bytes, request->bytes);
    copy->name.data = name;
    copy->attribute.data = attribute;
    copy->bytes.data = bytes;
    return copy;
}

int workers_take(const struct request *request)
{
    struct fs *fs = request->fs;
    struct request *copy = copy_request(request);
    if (!copy)
        return -ENOMEM;
    fs_lock(fs);
    if (fs->pool.untaken_requests >= fs->pool.idle_workers)
        hire_locked(fs);
    const bool served = fs->pool.worker_count > 0;
    if (served) {
        copy->inode->refs++;
        DL_APPEND(fs->pool.deferred, copy);
        fs->pool.untaken_requests++;
    }
    fs_unlock(fs);
    if (!served) {
        free(copy);
        return -ENOMEM;
    }
    pthread_cond_signal(&fs->pool.work_arrived);
    return 0;
}

static void cancel_locked(struct request *request)
{
    request->call.cancelled = true;
    pthread_cond_broadcast(&request->fs->pool.request_ended);
}

void workers_interrupt(struct fs *fs, uint64_t unique)
{
    fs_lock(fs);
    struct request *request;
    DL_FOREACH (fs->pool.deferred, request)
        request->interrupted |= request->unique == unique;
    pthread_cond_broadcast(&fs->pool.request_ended); /* A wait for a lock ends at any signal. */
    fs_unlock(fs);
}

bool workers_check_signals(struct fs *fs)
{
    bool undecided = false;
    fs_lock(fs);
    struct request *request;
    DL_FOREACH (fs->pool.deferred, request) {
        if (!request->interrupted || request->call.cancelled)
            continue;
        if (process_is_told_to_stop(request->thread, request->service->closes))
            cancel_locked(request);
        else
            undecided = true;
    }
    fs_unlock(fs);
    return undecided;
}

bool workers_dismiss(struct fs *fs)
{
    fs_lock(fs);
    fs->pool.dismissed = true;
    pthread_cond_broadcast(&fs->pool.work_arrived);
    struct request *request;
    DL_FOREACH (fs->pool.deferred, request)
        if (!request->service->releases)
            cancel_locked(request);
    join_retired_locked(fs);
    const bool ended = fs->pool.worker_count == 0;
    fs_unlock(fs);
    return ended;
}
