/* Cells sorted in bounded memory, through a nameless file in TMPDIR or /var/tmp. They are kept as HBase's
 * cell blocks, ready to be sent. Zero is an empty spool. */
#pragma once

#include "engine/base/call.h"
#include "engine/hbase/wire.h"

/* Some hundred KiB of the file. All the versions that a run has of a column lie in one piece. */
struct piece {
    uint64_t offset;
    size_t len;
    bool begins_run; /* within a run, cells ascend, and no two have one column and timestamp */
};

struct spool {
    bool has_file;
    int fd;
    uint64_t file_bytes;
    struct buffer pieces;
    struct buffer pending; /* cells as they came */
    size_t last_pending;   /* where the last of them begins */
    bool unsorted;
    struct buffer piece; /* being filled */
    size_t last_written; /* where its last cell begins */
    bool piece_begins_run;
};

/* Of two cells with one column and timestamp, the later wins. */
MUST_CHECK int spool_add(struct spool *spool, const struct key_value *pair, struct error *err);

/* Makes one run of all that was added. */
MUST_CHECK int spool_finish(struct spool *spool, struct call *call);

static inline size_t spool_piece_count(const struct spool *spool)
{
    return BUFFER_COUNT(&spool->pieces, struct piece);
}

/* Adds the piece's cells to `out`. */
MUST_CHECK int spool_read(const struct spool *spool, size_t piece, struct buffer *out, struct error *err);
void spool_free(struct spool *spool);
