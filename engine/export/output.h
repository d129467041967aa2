/* The result of a scan as a stream of bytes, made on demand in bounded memory. One thread at a time. */
#pragma once

#include "engine/terms/progress.h"
#include "engine/terms/scan_terms.h"

enum output_kind {
    OUTPUT_KEYS,
    OUTPUT_COUNT,
    OUTPUT_CSV,
    OUTPUT_TSV,
    OUTPUT_JSONL,
    OUTPUT_CELLS,
    OUTPUT_KIND_COUNT,
};

/* The file's name: "keys", "rows.csv" and so on. */
const char *output_name(enum output_kind kind);

/* Returns false if no output has this name. */
MUST_CHECK bool output_find(struct slice name, enum output_kind *kind);

struct output;

/* Fixes the moment that is read, and refuses terms that do not suit the output or the table. */
MUST_CHECK int output_open(struct store *store, const char *table, const char *terms, enum output_kind kind,
                           struct output **out, struct call *call);

/* Gives at most `size` bytes from `offset` on, borrowed until the next call; none means the end. Any offset
 * is right, though one far back starts the scan again, on the same moment. After EINTR it may be called
 * again. */
MUST_CHECK int output_read(struct output *output, uint64_t offset, size_t size, struct slice *bytes,
                           struct call *call);

void output_progress(const struct output *output, struct progress *out);
void output_close(struct output *output);
