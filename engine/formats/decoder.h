/* Converts a file to UTF-8. The file may arrive in pieces that are cut anywhere. */
#pragma once

#include <iconv.h>

#include "engine/base/buffer.h"

struct decoder {
    const char *encoding; /* The user or a byte order mark gave this name. NULL means UTF-8. */
    bool started;         /* The first bytes of the file have been examined. */
    bool misread;         /* The decoder failed at a byte that is not valid in the encoding. */
    bool binary;          /* All bytes pass unchanged. */
    bool converts;
    iconv_t converter;
    struct buffer held; /* These bytes are an incomplete or invalid character. */
};

/* `encoding` must outlive the decoder. A byte order mark overrides any encoding except "binary". */
MUST_CHECK int decoder_open(struct decoder *decoder, const char *encoding, struct error *err);

/* Adds the converted text to `out`. At invalid bytes it stops with EINVAL, after adding all that came
 * before. */
MUST_CHECK int decoder_add(struct decoder *decoder, struct slice bytes, struct buffer *out,
                           struct error *err);

/* Call this at the end of the file. It fails if the last character is incomplete. */
MUST_CHECK int decoder_finish(struct decoder *decoder, struct buffer *out, struct error *err);
void decoder_close(struct decoder *decoder);
