#include "engine/hbase/load/cell_file.h"

#include <unistd.h>

#include "engine/base/system/env.h"
#include "engine/base/system/temporary.h"

#define PIECE_BYTES (128 * KIB)

static int file_failure(int rc, struct error *err)
{
    return error_system(err, rc, "cannot keep the import in %s (TMPDIR) until it is checked",
                        temporary_directory());
}

int spool_file_write(struct spool_file *file, uint64_t offset, struct slice bytes, struct error *err)
{
    if (!file->exists) {
        file->fd = temporary_file(temporary_directory());
        if (file->fd < 0)
            return file_failure(file->fd, err);
        file->exists = true;
    }
    const int rc = posix_env.write(&posix_env, file->fd, offset, bytes);
    return rc < 0 ? file_failure(rc, err) : 0;
}

int spool_file_read(const struct spool_file *file, uint64_t offset, void *to, size_t len, struct error *err)
{
    const int rc = posix_env.read(&posix_env, file->fd, offset, to, len);
    return rc < 0 ? file_failure(rc, err) : 0;
}

void spool_file_close(struct spool_file *file)
{
    if (file->exists)
        close(file->fd);
    file->exists = false;
}

int spool_flush(struct spool *spool, struct error *err)
{
    int rc = buffer_check(&spool->piece, err);
    if (rc < 0 || spool->piece.len == 0)
        return rc;
    rc = spool_file_write(&spool->file, spool->file_bytes, buffer_slice(&spool->piece), err);
    if (rc < 0)
        return rc;
    const struct piece piece = {spool->file_bytes, spool->piece.len};
    buffer_add(&spool->pieces, slice_at(&piece, sizeof piece));
    spool->file_bytes += piece.len;
    buffer_clear(&spool->piece);
    return buffer_check(&spool->pieces, err);
}

int spool_add(struct spool *spool, const struct key_value *pair, struct error *err)
{
    if (spool->piece.len >= PIECE_BYTES) {
        struct slice last_bytes = slice_tail(buffer_slice(&spool->piece), spool->last_added);
        struct key_value last;
        int rc = key_value_take(&last_bytes, &last, err);
        if (rc == 0 && key_value_compare_column(&last, pair) != 0)
            rc = spool_flush(spool, err);
        if (rc < 0)
            return rc;
    }
    spool->last_added = spool->piece.len;
    key_value_add(&spool->piece, pair);
    return buffer_check(&spool->piece, err);
}

int spool_read(const struct spool *spool, size_t piece, struct buffer *out, struct error *err)
{
    const struct piece *wanted = &BUFFER_ITEMS(&spool->pieces, struct piece)[piece];
    void *room = buffer_push(out, wanted->len);
    return room ? spool_file_read(&spool->file, wanted->offset, room, wanted->len, err)
                : error_no_memory(err);
}

void spool_free(struct spool *spool)
{
    spool_file_close(&spool->file);
    buffer_free(&spool->pieces);
    buffer_free(&spool->piece);
    *spool = (struct spool){0};
}
