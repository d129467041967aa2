#include "engine/formats/gunzip.h"

#include <stdlib.h>
#include <strings.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ENDING ".gz"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* Adding 16 asks zlib for the gzip wrapper. */

struct gunzip {
    z_stream stream;
    bool member_ended;
    bool any_member_ended;
    uint8_t content[64 * KIB];
};

bool gzip_name_trim(struct slice *name)
{
    const size_t len = strlen(GZIP_ENDING);
    if (name->len < len || strncasecmp((const char *)name->data + name->len - len, GZIP_ENDING, len) != 0)
        return false;
    name->len -= len;
    return true;
}

int gunzip_open(struct gunzip **out, struct error *err)
{
    struct gunzip *gunzip = calloc(1, sizeof *gunzip);
    if (!gunzip || inflateInit2(&gunzip->stream, GZIP_WINDOW_BITS) != Z_OK) {
        free(gunzip);
        return error_no_memory(err);
    }
    *out = gunzip;
    return 0;
}

static int refuse(const struct gunzip *gunzip, int status, struct error *err)
{
    if (status == Z_MEM_ERROR)
        return error_no_memory(err);
    if (!gunzip->any_member_ended && gunzip->stream.total_in <= 2)
        return error_set(err, -EINVAL,
                         "the file is not compressed with gzip; take .gz off its name or format");
    return error_set(err, -EINVAL, "the gzip file is damaged: %s",
                     gunzip->stream.msg ? gunzip->stream.msg : "bad data");
}

int gunzip_next(struct gunzip *gunzip, struct slice *input, struct slice *content, struct error *err)
{
    z_stream *stream = &gunzip->stream;
    do {
        if (gunzip->member_ended && input->len == 0)
            return 0;
        if (gunzip->member_ended)
            inflateReset(stream);
        stream->next_in = input->data;
        stream->avail_in = (uInt)MIN(input->len, MIB);
        stream->next_out = gunzip->content;
        stream->avail_out = sizeof gunzip->content;
        const int status = inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return refuse(gunzip, status, err);
        gunzip->member_ended = status == Z_STREAM_END;
        gunzip->any_member_ended |= gunzip->member_ended;
        *input = slice_tail(*input, MIN(input->len, MIB) - stream->avail_in);
        *content = slice_at(gunzip->content, sizeof gunzip->content - stream->avail_out);
    } while (content->len == 0 && input->len > 0);
    return content->len > 0;
}

int gunzip_finish(const struct gunzip *gunzip, struct error *err)
{
    return gunzip->member_ended ? 0 : error_set(err, -EINVAL, "the gzip file is cut short");
}

void gunzip_close(struct gunzip *gunzip)
{
    if (gunzip)
        inflateEnd(&gunzip->stream);
    free(gunzip);
}
