/* Turns the rows of a scan into bytes, a chunk at a time and in order, on as many threads as help.
 *
 * The scan is cut into pieces, of which a few are under way at once, each with a bounded chunk. The first
 * chunks are small and made by the caller, so a short scan or a reader that stops early starts no thread. */
#pragma once

#include "engine/scanner.h"

#define CHUNK_BYTES (2 * MIB) /* at which a chunk is full */

/* What a piece has rendered. */
struct chunk {
    struct buffer bytes;
    uint64_t rows; /* that begin in it */
};

struct renderer {
    /* Adds rows to `out` until that is full, and takes those that are done off the front of the batch.
     * Several threads call it at once, each with the `state` of its own piece. */
    int (*render)(const void *context, void *state, struct rows *batch, struct buffer *out,
                  struct error *err);
    const void *context;
    size_t state_bytes; /* zeroed at first, and kept from one piece to the next */
    void (*free_state)(void *state);
};

struct pipeline;

/* Reads `request` at the moment of `moment`. What these two borrow must outlive the pipeline. */
MUST_CHECK int pipeline_open(struct scanner *moment, const struct scan_request *request,
                             const struct renderer *renderer, struct pipeline **out, struct call *call);

/* Returns 1 and swaps the next chunk, which has some bytes, for the spent one in `chunk`; or 0 at the end.
 * After EINTR it goes on where it was. */
MUST_CHECK int pipeline_next(struct pipeline *pipeline, struct chunk *chunk, struct call *call);

size_t pipeline_piece_count(const struct pipeline *pipeline);

/* The share of the pieces that has been handed out. */
uint32_t pipeline_percent(const struct pipeline *pipeline);

void pipeline_close(struct pipeline *pipeline);
