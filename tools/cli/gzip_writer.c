#include "tools/cli/gzip_writer.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tools/cli/transfer.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* Adding 16 asks zlib for gzip's header and trailer. */
#define MEMORY_LEVEL 8                    /* This is zlib's default. */

struct gzip_writer {
    int fd;
    z_stream stream;
    uint8_t block[128 * KIB];
};

struct gzip_writer *gzip_writer_new(int fd)
{
    struct gzip_writer *writer = calloc(1, sizeof *writer);
    if (!writer || deflateInit2(&writer->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                                MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        free(writer);
        return NULL;
    }
    writer->fd = fd;
    return writer;
}

/* deflate has taken all of its input once it leaves room in the block. On a sound stream it cannot fail. */
static bool deflate_all(struct gzip_writer *writer, struct slice bytes, int flush)
{
    z_stream *stream = &writer->stream;
    stream->next_in = bytes.data;
    stream->avail_in = (uInt)bytes.len;
    do {
        stream->next_out = writer->block;
        stream->avail_out = sizeof writer->block;
        deflate(stream, flush);
        if (!transfer_write(writer->fd, slice_at(writer->block, sizeof writer->block - stream->avail_out)))
            return false;
    } while (stream->avail_out == 0);
    return true;
}

bool gzip_writer_add(struct gzip_writer *writer, struct slice bytes)
{
    return deflate_all(writer, bytes, Z_NO_FLUSH);
}

bool gzip_writer_finish(struct gzip_writer *writer)
{
    return deflate_all(writer, slice_of(""), Z_FINISH);
}

void gzip_writer_free(struct gzip_writer *writer)
{
    if (writer)
        deflateEnd(&writer->stream);
    free(writer);
}
