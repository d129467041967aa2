/* Keeps the cells of a load in a nameless file in TMPDIR or /var/tmp, encoded and ready to be sent. A zeroed
 * struct cell_file is empty. */
#pragma once

#include "engine/hbase_protocol/key_value.h"

/* A piece is about 128 KiB of the file. Consecutive versions of a column lie in the same piece. */
struct cell_file_piece {
    uint64_t offset;
    size_t len;
};

/* A nameless temporary file, created by the first write. The struct starts zeroed. */
struct temp_file {
    bool exists;
    int fd;
};

struct cell_file {
    struct temp_file file;
    uint64_t file_bytes;
    struct buffer pieces;
    struct buffer piece; /* This piece is being filled. */
    size_t last_added;   /* The last cell of `piece` begins at this offset. */
};

MUST_CHECK int temp_file_write(struct temp_file *file, uint64_t offset, struct slice bytes,
                               struct error *err);
MUST_CHECK int temp_file_read(const struct temp_file *file, uint64_t offset, void *to, size_t len,
                              struct error *err);
void temp_file_close(struct temp_file *file);

MUST_CHECK int cell_file_add(struct cell_file *file, const struct key_value *pair, struct error *err);

/* Makes all cells that were added readable. More may be added afterwards. */
MUST_CHECK int cell_file_flush(struct cell_file *file, struct error *err);

static inline size_t cell_file_piece_count(const struct cell_file *file)
{
    return BUFFER_COUNT(&file->pieces, struct cell_file_piece);
}

/* Adds the piece's cells to `out`. */
MUST_CHECK int cell_file_read(const struct cell_file *file, size_t piece, struct buffer *out,
                              struct error *err);

/* Frees the cells. The struct can then be used again. */
void cell_file_free(struct cell_file *file);
