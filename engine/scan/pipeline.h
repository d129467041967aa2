/* Turns the rows of a scan into bytes, a chunk at a time and in order.
 *
 * The scan is cut into key ranges, called pieces. The reader makes the first few chunks itself, and they are
 * small, so a short scan or a reader that stops early needs no thread. After that the store's scan threads
 * work on a few pieces ahead of the reader, as far as the store's memory budget lends the buffers. When the
 * reader pauses, what was read ahead is dropped and its memory is given back. */
#pragma once

#include "engine/scan/scanner.h"

/* A chunk is some of the bytes that one piece of the scan has produced. */
struct chunk {
    struct slice bytes;
    uint64_t rows; /* Counts the rows that begin in these bytes. */
};

struct renderer {
    /* Formats rows into `out` until it holds `limit` bytes, and removes the finished rows from the front of
     * the batch. Several threads call it concurrently, each with the `state` of its own piece. */
    int (*render)(const void *context, void *state, struct rows *batch, struct buffer *out, size_t limit,
                  struct error *err);
    const void *context;
    /* The size of `render`'s state. The state starts zeroed, and is usually reused for a later piece. */
    size_t state_bytes;
    void (*free_state)(void *state);
};

struct pipeline;

/* Opens a pipeline that reads `request` through forks of `parent`. Everything that `request` and `parent`
 * point to must outlive the pipeline. */
MUST_CHECK int pipeline_open(struct scanner *parent, const struct scan_request *request,
                             const struct renderer *renderer, struct pipeline **out, struct call *call);

/* Returns 1 with the next chunk, which is never empty, or 0 at the end. A chunk is valid until a later call
 * returns 1. After EINTR, the next call resumes at the same position. */
MUST_CHECK int pipeline_next(struct pipeline *pipeline, struct chunk *chunk, struct call *call);

size_t pipeline_piece_count(const struct pipeline *pipeline);

/* Returns the percentage of the pieces that the reader has received in full. */
uint32_t pipeline_percent(const struct pipeline *pipeline);

void pipeline_close(struct pipeline *pipeline);
