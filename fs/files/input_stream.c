#include "fs/files/input_stream.h"

void input_stream_init(struct input_stream *input, const struct input_stream_ops *ops,
                       const struct request *open)
{
    input->ops = ops;
    writers_init(&input->writers, open->thread);
}

static int refuse_abandoned(struct request *request, const struct input_stream *input)
{
    return request_refuse(request, -EIO, "a writer was killed by a signal, so %s", input->ops->loss);
}

static bool is_open_ended(const struct input_stream *input)
{
    return !input->abandoned && !input->handle.missed_a_request && input->ops->is_unfinished(input);
}

int input_stream_write(struct request *request)
{
    struct input_stream *input = (struct input_stream *)request->handle;
    if (input->abandoned)
        return refuse_abandoned(request, input);
    if (request->call.no_wait)
        return -EAGAIN;
    writers_add(&input->writers, request->thread);
    /* The request locks no directory, so others can see its changes before it returns. */
    request->call.origin = NULL;
    const int rc = input->ops->take(request, input);
    /* Part of the write may have been acted on, and after EINTR most programs would send all of it again. */
    return rc == -EINTR ? -EIO : rc;
}

int input_stream_flush(struct request *request)
{
    struct input_stream *input = (struct input_stream *)request->handle;
    writers_note_close(&input->writers);
    if (!is_open_ended(input))
        return 0;
    if (request->call.no_wait)
        return -EAGAIN;
    const enum closing closing = writers_closing(&input->writers, request);
    if (closing == CLOSING_KILLED) {
        input->abandoned = true;
        return refuse_abandoned(request, input);
    }
    if ((closing != CLOSING_OPENER && closing != CLOSING_OPENER_SUCCEEDED) ||
        writers_opener_keeps_file(&input->writers, request))
        return 0;
    request->call.origin = NULL;
    return input->ops->finish(request, input);
}

int input_stream_release(struct request *request)
{
    struct input_stream *input = (struct input_stream *)request->handle;
    if (!is_open_ended(input))
        return 0;
    return request->call.no_wait ? -EAGAIN : input->ops->finish(request, input);
}

bool input_stream_seems_closed(struct request *request)
{
    const struct input_stream *input = (struct input_stream *)request->handle;
    return writers_have_left(&input->writers, request->fs, node_inode(request->fs, request->node));
}
