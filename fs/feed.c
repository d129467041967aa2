#include "fs/feed.h"

static int refuse_abandoned(struct request *request, const struct feed *feed)
{
    return request_refuse(request, -EIO, "a writer was killed by a signal, so %s", feed->ops->loss);
}

static bool is_open_ended(const struct feed *feed)
{
    return !feed->abandoned && feed->ops->is_unfinished(feed);
}

int feed_write(struct request *request)
{
    struct feed *feed = (struct feed *)request->handle;
    if (feed->abandoned)
        return refuse_abandoned(request, feed);
    if (request->call.no_wait)
        return -EAGAIN;
    /* The request locks no directory, so others can see its changes before it returns. */
    request->call.origin = NULL;
    const int rc = feed->ops->take(request, feed);
    /* Part of it may have been acted on, and after EINTR most programs send all of it again. */
    return rc == -EINTR ? -EIO : rc;
}

int feed_flush(struct request *request)
{
    struct fs *fs = request->fs;
    struct feed *feed = (struct feed *)request->handle;
    if (!is_open_ended(feed))
        return 0;
    if (request->call.no_wait)
        return -EAGAIN;
    const enum closing closing = writers_closing(&feed->handle.writers, request);
    if (closing == CLOSING_KILLED) {
        feed->abandoned = true;
        return refuse_abandoned(request, feed);
    }
    /* A shell closes a copy of the descriptor at each redirection. */
    if (closing != CLOSING_OPENER ||
        process_holds(&fs->probe, request->thread, node_inode(fs, request->node)))
        return 0;
    request->call.origin = NULL;
    return feed->ops->finish(request, feed);
}

int feed_release(struct request *request)
{
    struct feed *feed = (struct feed *)request->handle;
    if (!is_open_ended(feed))
        return 0;
    return request->call.no_wait ? -EAGAIN : feed->ops->finish(request, feed);
}
