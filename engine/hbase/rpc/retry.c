#include "engine/hbase/rpc/retry.h"

#include <poll.h>

#define PATIENCE_MS 15000
#define REPORT_AFTER_MS 5000
#define PUZZLES_MAX 20
#define SETBACKS_A_REFILL 10 /* their pauses add up to a second, in which the usual quota fills up again */

void job_renew(struct job *job)
{
    const int64_t now = steady_ms();
    const int64_t timeout_ms = job->client->config->options.timeout_ms;
    *job = (struct job){.cluster = job->cluster,
                        .client = job->client,
                        .call = job->call,
                        .err = &job->call->error,
                        .started_at = now,
                        .deadline = timeout_ms > 0 ? time_after(now, timeout_ms) : NEVER,
                        .patience_ms = PATIENCE_MS,
                        .batch_limit = job->batch_limit};
}

int job_check(struct job *job)
{
    if (steady_ms() >= job->deadline)
        return error_set(job->err, -ETIMEDOUT, "the cluster did not answer in time");
    return call_check_cancelled(job->call);
}

int job_sleep(struct job *job, int64_t ms)
{
    const int64_t until = steady_ms() + ms;
    int rc = job_check(job);
    for (int64_t left = ms; rc == 0 && left > 0; left = until - steady_ms()) {
        poll(NULL, 0, (int)MIN(left, CANCEL_POLL_MS));
        rc = job_check(job);
    }
    return rc;
}

bool job_retries(struct job *job, int *rc)
{
    static const int64_t pauses_ms[] = {0, 10, 20, 50, 100, 100, 200, 200, 200, 500, 500, 500, 500, 1000};
    if (!is_setback(*rc))
        return false;
    const struct error cause = *job->err;
    if (!job->reported && steady_ms() - job->started_at > REPORT_AFTER_MS && job->client->opened) {
        error_log_add(job->client->errors, "waiting for the cluster", cause.message);
        job->reported = true;
    }
    *rc = job_sleep(job, pauses_ms[MIN(job->setbacks, COUNT_OF(pauses_ms) - 1)]);
    job->setbacks++;
    if (*rc == -ETIMEDOUT)
        error_describe(job->err, *rc, REASON_NONE, "timed out: %s", cause.message);
    return *rc == 0;
}

void job_note_batch(struct job *job, size_t count, int rc)
{
    if (rc == SETBACK_BUSY && job->setbacks >= SETBACKS_A_REFILL) {
        job->batch_limit = MAX(count / 2, 1);
    } else if (rc >= 0) {
        job->batch_limit = MAX(job->batch_limit, count + count / 4 + 1);
        job->setbacks = 0;
    }
}

/* ---- Exceptions ---- */

/* A trace begins "CLASS: CLASS: message", with a class for each layer that wrapped it. */
static struct slice message_of(struct slice trace)
{
    struct slice line;
    struct slice word;
    struct slice rest;
    slice_cut(trace, '\n', &line, &rest);
    while (slice_cut(line, ' ', &word, &rest) && word.len > 0 && word.data[word.len - 1] == ':' &&
           memmem(word.data, word.len, "Exception", strlen("Exception")))
        line = rest;
    return slice_head(line, 400);
}

static void describe(struct error *err, int code, enum reason reason, struct slice name, struct slice trace)
{
    struct buffer text = {0};
    buffer_add(&text, message_of(trace));
    buffer_add_text(&text, " (");
    buffer_add(&text, name);
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < ' ')
            text.data[i] = ' ';
    error_describe(err, code, reason, "HBase: %s)", buffer_text(&text));
    buffer_free(&text);
}

int job_exception(struct job *job, const Pb__Exception *exception)
{
    const struct slice name = exception_short_name(wire_slice(exception->class_name));
    const struct known_exception *known = exception_find(name);
    int code = known ? known->code : SETBACK_MOVED;
    /* What we do not know may be a server on its way down, or a fault that no waiting mends. */
    if (!known && (exception->do_not_retry || ++job->puzzles > PUZZLES_MAX))
        code = -EIO;
    job->in_doubt |= !known || known->doubtful;
    describe(job->err, code, known ? known->reason : REASON_NONE, name, wire_slice(exception->trace));
    if (code == -EINVAL && strstr(job->err->message, "region is read only"))
        code = job->err->code = -EROFS;
    return code;
}
