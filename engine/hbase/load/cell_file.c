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

int temp_file_write(struct temp_file *file, uint64_t offset, struct slice bytes, struct error *err)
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

int temp_file_read(const struct temp_file *file, uint64_t offset, void *to, size_t len, struct error *err)
{
    const int rc = posix_env.read(&posix_env, file->fd, offset, to, len);
    return rc < 0 ? file_failure(rc, err) : 0;
}

void temp_file_close(struct temp_file *file)
{
    if (file->exists)
        close(file->fd);
    file->exists = false;
}

int cell_file_flush(struct cell_file *file, struct error *err)
{
    int rc = buffer_check(&file->piece, err);
    if (rc < 0 || file->piece.len == 0)
        return rc;
    rc = temp_file_write(&file->file, file->file_bytes, buffer_slice(&file->piece), err);
    if (rc < 0)
        return rc;
    const struct cell_file_piece piece = {file->file_bytes, file->piece.len};
    buffer_add(&file->pieces, slice_at(&piece, sizeof piece));
    file->file_bytes += piece.len;
    buffer_clear(&file->piece);
    return buffer_check(&file->pieces, err);
}

int cell_file_add(struct cell_file *file, const struct key_value *pair, struct error *err)
{
    if (file->piece.len >= PIECE_BYTES) {
        struct slice last_bytes = slice_tail(buffer_slice(&file->piece), file->last_added);
        struct key_value last;
        int rc = key_value_take(&last_bytes, &last, err);
        if (rc == 0 && key_value_compare_column(&last, pair) != 0)
            rc = cell_file_flush(file, err);
        if (rc < 0)
            return rc;
    }
    file->last_added = file->piece.len;
    key_value_add(&file->piece, pair);
    return buffer_check(&file->piece, err);
}

int cell_file_read(const struct cell_file *file, size_t piece, struct buffer *out, struct error *err)
{
    const struct cell_file_piece *wanted = &BUFFER_ITEMS(&file->pieces, struct cell_file_piece)[piece];
    void *room = buffer_push(out, wanted->len);
    return room ? temp_file_read(&file->file, wanted->offset, room, wanted->len, err) : error_no_memory(err);
}

void cell_file_free(struct cell_file *file)
{
    temp_file_close(&file->file);
    buffer_free(&file->pieces);
    buffer_free(&file->piece);
    *file = (struct cell_file){0};
}
