/* A few threads that work on any number of jobs. One call of a job's `work` function is a turn. The owner of
 * a job must be able to finish it alone, because the threads may all be busy, or may have failed to start. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "engine/base/call.h"

#define POOL_THREADS_MAX 8
#define POOL_LATER_MS 500

/* Says when a job wants its next turn. */
enum pool_turn {
    POOL_AGAIN,        /* Run the job again as soon as possible. */
    POOL_LATER,        /* Run the job after POOL_LATER_MS, or at the next thread_pool_offer. */
    POOL_WHEN_OFFERED, /* Run the job only after the next thread_pool_offer. */
};

/* The owner of a job sets `work`, and leaves the other fields zero. */
struct pool_job {
    /* Does a bounded part of the job. Several threads may call it concurrently. `call` has no identity, so
     * the job cannot make new requests of the store. It can only use the cursors that its owner opened. */
    enum pool_turn (*work)(struct pool_job *job, struct call *call);

    /* The pool's mutex guards the fields below. */
    bool queued;
    bool withdrawn;
    int64_t due_ms;
    uint64_t offers;
    struct pool_job *prev, *next;
};

struct thread_pool {
    size_t size; /* The first thread_pool_offer starts this many threads, one for each core. */

    pthread_mutex_t mutex; /* Guards the fields below. It is never held while a job works. */
    pthread_cond_t offered;
    pthread_cond_t turn_ended;
    struct pool_job *queue;
    bool stopping;
    size_t started;
    struct pool_thread {
        struct thread_pool *pool;
        pthread_t id;
        struct pool_job *job; /* The job that the thread is working on, or NULL. */
        struct call call;
    } threads[POOL_THREADS_MAX];
};

void thread_pool_init(struct thread_pool *pool);

/* Ends the threads. Every job must have been withdrawn. */
void thread_pool_stop(struct thread_pool *pool);

/* Tells the threads that the job has work for them. */
void thread_pool_offer(struct thread_pool *pool, struct pool_job *job);

/* Removes the job from the pool, and waits for its running turns to end. It cancels those turns when `call`
 * is cancelled, or immediately if `call` is NULL. */
void thread_pool_withdraw(struct thread_pool *pool, struct pool_job *job, const struct call *call);
