#include "fs/files/input_stream.h"

void feed_init(struct feed *feed, const struct feed_ops *ops, const struct request *open)
{
    feed->ops = ops;
    writers_init(&feed->writers, open->thread);
}

static int refuse_abandoned(struct request *request, const struct feed *feed)
{
    return request_refuse(request, -EIO, "a writer was killed by a signal, so %s", feed->ops->loss);
}

static bool is_open_ended(const struct feed *feed)
{
    return !feed->abandoned && !feed->handle.spoiled && feed->ops->is_unfinished(feed);
}

int feed_write(struct request *request)
{
    struct feed *feed = (struct feed *)request->handle;
    if (feed->abandoned)
        return refuse_abandoned(request, feed);
    if (request->call.no_wait)
        return -EAGAIN;
    writers_add(&feed->writers, request->thread);
    /* The request locks no directory, so others can see its changes before it returns. */
    request->call.origin = NULL;
    const int rc = feed->ops->take(request, feed);
    /* Part of it may have been acted on, and after EINTR most programs send all of it again. */
    return rc == -EINTR ? -EIO : rc;
}

int feed_flush(struct request *request)
{
    struct feed *feed = (struct feed *)request->handle;
    writers_note_close(&feed->writers);
    if (!is_open_ended(feed))
        return 0;
    if (request->call.no_wait)
        return -EAGAIN;
    const enum closing closing = writers_closing(&feed->writers, request);
    if (closing == CLOSING_KILLED) {
        feed->abandoned = true;
        return refuse_abandoned(request, feed);
    }
    if ((closing != CLOSING_OPENER && closing != CLOSING_OPENER_SUCCEEDED) ||
        writers_opener_keeps_file(&feed->writers, request))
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

bool feed_seems_closed(struct request *request)
{
    const struct feed *feed = (struct feed *)request->handle;
    return writers_have_left(&feed->writers, request->fs, node_inode(request->fs, request->node));
}
