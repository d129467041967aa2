/* An output is the result of a scan as a stream of bytes, made on demand in bounded memory. One thread at a
 * time may use an output. The calls may block, and ignore `no_wait`. */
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

/* Returns the name of the output's file, such as "keys" or "rows.csv". */
const char *output_name(enum output_kind kind);

/* Returns false if no output has this name. */
MUST_CHECK bool output_find(struct slice name, enum output_kind *kind);

struct output;

/* Opens an output of the table as it is now. It refuses terms that do not suit the output or the table. */
MUST_CHECK int output_open(struct store *store, const char *table, const char *terms, enum output_kind kind,
                           struct output **out, struct call *call);

/* Sets `bytes` to at most `size` bytes from `offset` on, valid until the next call. An empty result means the
 * end. Any offset works, but going far back restarts the scan. After EINTR the call may be repeated. */
MUST_CHECK int output_read(struct output *output, uint64_t offset, size_t size, struct slice *bytes,
                           struct call *call);

void output_progress(const struct output *output, struct progress *out);
void output_close(struct output *output);
