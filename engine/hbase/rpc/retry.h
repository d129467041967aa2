/* One call of the store's, across all the attempts that it takes. */
#pragma once

#include <pthread.h>

#include "engine/base/call.h"
#include "engine/base/clock.h"
#include "engine/hbase/config/config.h"
#include "engine/hbase_protocol/exceptions.h"
#include "engine/hbase_protocol/frame.h"
#include "engine/hbase_protocol/key_value.h"

/* What all calls to the servers of one cluster share. */
struct rpc_client {
    const struct config *config;
    struct error_log *errors;
    struct ssl_ctx_st *tls;
    bool opened; /* The store has finished opening. */
    atomic_uint_fast64_t calls;
    atomic_uint_fast64_t received_bytes;
    pthread_mutex_t mutex; /* Guards `connections`, which connection.c owns. */
    struct connection *connections;
};

struct job {
    struct rpc_client *client;
    struct cluster *cluster; /* Only the layers above this folder look into it. */
    struct call *call;
    struct error *err;
    int64_t started_at; /* these two by steady_ms */
    int64_t deadline;
    int64_t patience_ms; /* how long a server may take over one reply */
    unsigned setbacks;
    unsigned puzzles;   /* of those, exceptions that we do not know */
    size_t batch_limit; /* see job_batch_limit */
    bool reported;
    /* A request was sent, and failed in a way that does not tell whether it was carried out. It is for
     * whoever sends a change to clear and to read. */
    bool in_doubt;
};

/* Long work that has made progress starts afresh, so `timeout=` limits each wait and not their sum. */
void job_renew(struct job *job);

/* EINTR or ETIMEDOUT once the job should wait no longer. */
MUST_CHECK int job_check(struct job *job);
MUST_CHECK int job_sleep(struct job *job, int64_t ms);

static inline bool is_setback(int rc)
{
    return rc == SETBACK_MOVED || rc == SETBACK_BUSY;
}

/* Whether to try again after `*rc`. Before it says so it pauses, longer each time. If the job ends during a
 * setback, `*rc` becomes the reason. */
bool job_retries(struct job *job, int *rc);

/* How many actions the next call may carry, at most `most`. A request quota never admits a batch that is
 * larger than the quota, so the limit halves while a server stays busy, and grows again with each success. */
static inline size_t job_batch_limit(const struct job *job, size_t most)
{
    return MIN(job->batch_limit, most);
}

/* Adapts that limit to `rc`, the result of a call with `count` actions. */
void job_note_batch(struct job *job, size_t count, int rc);

/* Describes what a server threw, as an errno or a setback. */
int job_exception(struct job *job, const Pb__Exception *exception);
