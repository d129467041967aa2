/* Cells kept in a nameless file in TMPDIR or /var/tmp, as HBase's cell blocks, ready to be sent. Zero is an
 * empty spool. */
#pragma once

#include "engine/hbase_protocol/key_value.h"

/* Some hundred KiB of the file. Versions of a column that were added one after another lie in one piece. */
struct piece {
    uint64_t offset;
    size_t len;
};

/* A nameless file that is made by its first write. Zero is a valid start. */
struct spool_file {
    bool exists;
    int fd;
};

struct spool {
    struct spool_file file;
    uint64_t file_bytes;
    struct buffer pieces;
    struct buffer piece; /* being filled */
    size_t last_added;   /* where its last cell begins */
};

MUST_CHECK int spool_file_write(struct spool_file *file, uint64_t offset, struct slice bytes,
                                struct error *err);
MUST_CHECK int spool_file_read(const struct spool_file *file, uint64_t offset, void *to, size_t len,
                               struct error *err);
void spool_file_close(struct spool_file *file);

MUST_CHECK int spool_add(struct spool *spool, const struct key_value *pair, struct error *err);

/* Makes all cells that were added readable. More may be added afterwards. */
MUST_CHECK int spool_flush(struct spool *spool, struct error *err);

static inline size_t spool_piece_count(const struct spool *spool)
{
    return BUFFER_COUNT(&spool->pieces, struct piece);
}

/* Adds the piece's cells to `out`. */
MUST_CHECK int spool_read(const struct spool *spool, size_t piece, struct buffer *out, struct error *err);

/* Leaves the spool empty. */
void spool_free(struct spool *spool);
