#include "engine/base/system/thread_pool.h"

#include <utlist.h>

#include "engine/base/clock.h"
#include "engine/base/system/cores.h"

void thread_pool_init(struct thread_pool *pool)
{
    const size_t cores = usable_cores();
    *pool = (struct thread_pool){.size = MIN(cores, POOL_THREADS_MAX),
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .offered = PTHREAD_COND_INITIALIZER,
                                 .turn_ended = PTHREAD_COND_INITIALIZER};
}

static void dequeue_locked(struct thread_pool *pool, struct pool_job *job)
{
    if (job->queued)
        DL_DELETE(pool->queue, job);
    job->queued = false;
}

/* Moves the job to the end of the queue. */
static void enqueue_locked(struct thread_pool *pool, struct pool_job *job, int64_t due_ms)
{
    dequeue_locked(pool, job);
    DL_APPEND(pool->queue, job);
    job->queued = true;
    job->due_ms = due_ms;
}

static struct pool_job *find_due_locked(const struct thread_pool *pool)
{
    const int64_t now = steady_ms();
    struct pool_job *job = pool->queue;
    while (job && job->due_ms > now)
        job = job->next;
    return job;
}

/* Runs one turn of the job. The job stays queued meanwhile, so that other threads can work on it too. */
static void take_turn_locked(struct pool_thread *thread, struct pool_job *job)
{
    struct thread_pool *pool = thread->pool;
    const uint64_t offers = job->offers;
    enqueue_locked(pool, job, 0);
    thread->job = job;
    thread->call.cancelled = false;
    pthread_cond_signal(&pool->offered);

    pthread_mutex_unlock(&pool->mutex);
    const enum pool_turn next = job->work(job, &thread->call);
    pthread_mutex_lock(&pool->mutex);

    thread->job = NULL;
    if (job->withdrawn)
        pthread_cond_broadcast(&pool->turn_ended);
    else if (next == POOL_AGAIN || job->offers != offers)
        enqueue_locked(pool, job, 0);
    else if (next == POOL_LATER)
        enqueue_locked(pool, job, steady_ms() + POOL_LATER_MS);
    else
        dequeue_locked(pool, job);
}

static void *thread_main(void *context)
{
    struct pool_thread *thread = context;
    struct thread_pool *pool = thread->pool;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        struct pool_job *job = find_due_locked(pool);
        if (job)
            take_turn_locked(thread, job);
        else if (pool->queue)
            condition_wait_ms(&pool->offered, &pool->mutex, POOL_LATER_MS);
        else
            pthread_cond_wait(&pool->offered, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

void thread_pool_offer(struct thread_pool *pool, struct pool_job *job)
{
    pthread_mutex_lock(&pool->mutex);
    for (; pool->started < pool->size; pool->started++) {
        struct pool_thread *thread = &pool->threads[pool->started];
        thread->pool = pool;
        if (pthread_create(&thread->id, NULL, thread_main, thread) != 0)
            break;
    }
    job->offers++;
    enqueue_locked(pool, job, 0);
    pthread_cond_signal(&pool->offered);
    pthread_mutex_unlock(&pool->mutex);
}

void thread_pool_withdraw(struct thread_pool *pool, struct pool_job *job, const struct call *call)
{
    pthread_mutex_lock(&pool->mutex);
    dequeue_locked(pool, job);
    job->withdrawn = true;
    for (bool under_way = true; under_way;) {
        under_way = false;
        for (struct pool_thread *thread = pool->threads; thread < pool->threads + pool->started; thread++) {
            if (thread->job != job)
                continue;
            under_way = true;
            thread->call.cancelled = !call || call->cancelled;
        }
        if (under_way)
            condition_wait_ms(&pool->turn_ended, &pool->mutex, CANCEL_POLL_MS);
    }
    pthread_mutex_unlock(&pool->mutex);
}

void thread_pool_stop(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i].id, NULL);
}
