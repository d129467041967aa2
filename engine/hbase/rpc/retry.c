#include "engine/hbase/rpc/retry.h"

#include <poll.h>

#include "engine/hbase/locate/meta.h"
#include "engine/hbase/state/cluster.h"

#define PATIENCE_MS 15000
#define REPORT_AFTER_MS 5000
#define PUZZLES_MAX 20
#define SETBACKS_A_REFILL 10 /* their pauses add up to a second, in which the usual quota fills up again */

void job_renew(struct job *job)
{
    const int64_t now = steady_ms();
    const int64_t timeout_ms = job->cluster->config.options.timeout_ms;
    *job = (struct job){.cluster = job->cluster,
                        .call = job->call,
                        .err = &job->call->error,
                        .started_at = now,
                        .deadline = timeout_ms > 0 ? time_after(now, timeout_ms) : NEVER,
                        .patience_ms = PATIENCE_MS,
                        .batch_limit = job->batch_limit};
}

int job_start(struct job *job, struct cluster *cluster, struct call *call)
{
    job->cluster = cluster;
    job->call = call;
    job->batch_limit = SIZE_MAX;
    job_renew(job);
    return call_may_wait(call);
}

int job_start_on(struct job *job, struct store *store, const char *table, struct call *call)
{
    const int rc = job_start(job, cluster_of(store), call);
    return config_shows_table(&job->cluster->config, table) ? rc : no_such_table(table, job->err);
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
    if (!job->reported && steady_ms() - job->started_at > REPORT_AFTER_MS && job->cluster->opened) {
        error_log_add(job->cluster->errors, "waiting for the cluster", cause.message);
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

struct known_exception {
    const char *name; /* without its package and "Exception" */
    int code;
    enum reason reason;
    bool doubtful; /* it may come after the change was made */
};

static const struct known_exception known_exceptions[] = {
    {"NotServingRegion", .code = SETBACK_MOVED},
    {"RegionMoved", .code = SETBACK_MOVED},
    {"RegionOpening", .code = SETBACK_MOVED},
    {"WrongRegion", .code = SETBACK_MOVED},
    {"ServerNotRunningYet", .code = SETBACK_MOVED},
    {"MasterNotRunning", .code = SETBACK_MOVED},
    {"PleaseHold", .code = SETBACK_MOVED},
    {"RegionServerStopped", SETBACK_MOVED, .doubtful = true},
    {"RegionServerAborted", SETBACK_MOVED, .doubtful = true},
    {"MasterStopped", SETBACK_MOVED, .doubtful = true},
    {"RegionTooBusy", SETBACK_BUSY, .doubtful = true},
    {"CallQueueTooBig", .code = SETBACK_BUSY},
    {"CallDropped", .code = SETBACK_BUSY},
    {"RpcThrottling", .code = SETBACK_BUSY},
    {"RetryImmediately", .code = SETBACK_BUSY},
    {"MultiActionResultTooLarge", .code = SETBACK_BUSY},
    /* A cursor meets any setback with a new scanner. */
    {"UnknownScanner", .code = SETBACK_BUSY},
    {"ScannerReset", .code = SETBACK_BUSY},
    {"OutOfOrderScannerNext", .code = SETBACK_BUSY},
    {"Lease", .code = SETBACK_BUSY},

    {"TableNotFound", -ENOENT, .reason = REASON_NO_TABLE},
    {"NamespaceNotFound", -ENOENT, .reason = REASON_NO_NAMESPACE},
    {"NoSuchColumnFamily", -EINVAL, .reason = REASON_NO_FAMILY},
    {"TableNotDisabled", -EBUSY, .reason = REASON_NOT_DISABLED},
    {"TableNotEnabled", -EBUSY, .reason = REASON_DISABLED},
    {"SnapshotDoesNotExist", -ENOENT, .reason = REASON_NO_SNAPSHOT},
    {"UnknownRegion", .code = -ENOENT},
    {"TableExists", .code = -EEXIST},
    {"NamespaceExist", .code = -EEXIST},
    {"SnapshotExists", .code = -EEXIST},
    {"AccessDenied", .code = -EACCES},
    {"QuotaExceeded", .code = -EDQUOT},
    {"SpaceLimiting", .code = -EDQUOT},
    {"RequestTooBig", .code = -EFBIG},
    {"RowTooBig", .code = -EFBIG},
    {"Constraint", .code = -EINVAL},
    {"FailedSanityCheck", .code = -EINVAL},
    {"IllegalArgument", .code = -EINVAL},
    {"InvalidFamilyOperation", .code = -EINVAL},
    {"MergeRegion", .code = -EINVAL},
    {"DoNotRetryRegion", .code = -EINVAL},
    {"DoNotRetryIO", .code = -EINVAL},
    {"UnsupportedOperation", .code = -ENOTSUP},
};

/* What follows the last `separator`. */
static struct slice after_last(struct slice text, uint8_t separator)
{
    const uint8_t *found = text.len > 0 ? memrchr(text.data, separator, text.len) : NULL;
    return found ? slice_tail(text, (size_t)(found - text.data) + 1) : text;
}

static const struct known_exception *find_exception(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(known_exceptions); i++) {
        const struct slice known = slice_of(known_exceptions[i].name);
        if (slice_starts_with(name, known) &&
            (name.len == known.len || slice_is(slice_tail(name, known.len), "Exception")))
            return &known_exceptions[i];
    }
    return NULL;
}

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
    const struct slice name = after_last(wire_slice(exception->class_name), '.');
    const struct known_exception *known = find_exception(name);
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
