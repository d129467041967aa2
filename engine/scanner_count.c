/* Counting rows, with a thread for each core that takes pieces of the scan until none is left. */
#include <pthread.h>

#include "engine/base/clock.h"
#include "engine/base/cores.h"
#include "engine/scanner.h"

#define PIECE_BYTES (2 * MIB)
#define HELPERS_MAX 7

struct count_job {
    struct scanner *scanner;
    struct scan_request request;
    struct key_range *pieces;
    size_t piece_count;
    atomic_size_t next_piece;
    _Atomic uint64_t rows;
};

struct helper {
    struct count_job *job;
    pthread_t thread;
    struct call call;
    int rc;
};

static int count_rows(struct count_job *job, struct scanner *scanner, struct call *call)
{
    uint64_t rows = 0;
    struct rows batch;
    int rc;
    while ((rc = scanner_next(scanner, &batch, call)) > 0)
        for (size_t i = 0; i < batch.count; i++)
            rows += !batch.rows[i].partial;
    job->rows += rows;
    return rc;
}

static int count_pieces(struct count_job *job, struct call *call)
{
    struct scan_request request = job->request;
    for (size_t i = job->next_piece++; i < job->piece_count; i = job->next_piece++) {
        struct scanner *fork;
        request.scan.range = job->pieces[i];
        int rc = scanner_fork(job->scanner, &request, &fork, call);
        if (rc == 0) {
            rc = count_rows(job, fork, call);
            scanner_close(fork);
        }
        if (rc < 0) {
            job->next_piece = job->piece_count;
            return rc;
        }
    }
    return 0;
}

static void *run_helper(void *argument)
{
    struct helper *helper = argument;
    helper->rc = count_pieces(helper->job, &helper->call);
    return NULL;
}

/* A helper may be waiting for a cluster, so the caller's cancellation must still reach it. */
static void join_helper(struct helper *helper, bool abandon, const struct call *call)
{
    struct timespec deadline;
    do {
        helper->call.cancelled = abandon || call->cancelled;
        deadline = time_in_ms(CLOCK_REALTIME, CANCEL_POLL_MS);
    } while (pthread_timedjoin_np(helper->thread, NULL, &deadline) == ETIMEDOUT);
}

static int count_in_parallel(struct count_job *job, struct call *call)
{
    struct helper helpers[HELPERS_MAX] = {0};
    const size_t other_cores = usable_cores() - 1;
    size_t started = 0;
    for (; started < MIN(MIN(other_cores, HELPERS_MAX), job->piece_count - 1); started++) {
        helpers[started].job = job;
        helpers[started].call.no_wait = call->no_wait;
        if (pthread_create(&helpers[started].thread, NULL, run_helper, &helpers[started]) != 0)
            break; /* the others take its share */
    }
    int rc = count_pieces(job, call);
    for (size_t i = 0; i < started; i++) {
        join_helper(&helpers[i], rc < 0, call);
        if (rc == 0 && helpers[i].rc < 0) {
            rc = helpers[i].rc;
            call->error = helpers[i].call.error;
        }
    }
    return rc;
}

int scanner_count(struct store *store, const char *table, const struct scan_request *request, uint64_t *count,
                  struct call *call)
{
    struct count_job job = {.request = *request};
    job.request.scan.selection.detail = DETAIL_FIRST;
    job.request.scan.selection.versions = 1;
    int rc = scanner_open(store, table, &job.request, &job.scanner, call);
    if (rc < 0)
        return rc;
    struct arena arena = {0};
    rc = scanner_partition(job.scanner, PIECE_BYTES, &arena, &job.pieces, &job.piece_count, call);
    if (rc == 0)
        rc = job.piece_count > 1 ? count_in_parallel(&job, call) : count_rows(&job, job.scanner, call);
    *count = job.rows;
    arena_free(&arena);
    scanner_close(job.scanner);
    return rc;
}
