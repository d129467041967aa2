/* Turns a file's bytes, cut anywhere, into UTF-8. */
#pragma once

#include <iconv.h>

#include "engine/base/buffer.h"

struct decoder {
    const char *encoding; /* as it was named or a byte order mark tells, or NULL for UTF-8 */
    bool started;         /* the first bytes have been looked at */
    bool misread;         /* the failure is a byte that the encoding does not have */
    bool binary;          /* any bytes pass */
    bool converts;
    iconv_t converter;
    struct buffer held; /* the start of a character, or of what is none */
};

/* `encoding` must outlive the decoder. A byte order mark overrules it, unless it is "binary". */
MUST_CHECK int decoder_open(struct decoder *decoder, const char *encoding, struct error *err);

/* Adds the text to `out`. At bytes that are none it stops with EINVAL, having added all that came before. */
MUST_CHECK int decoder_add(struct decoder *decoder, struct slice bytes, struct buffer *out,
                           struct error *err);

/* Refuses a file that ends here, inside a character. */
MUST_CHECK int decoder_finish(struct decoder *decoder, struct buffer *out, struct error *err);
void decoder_close(struct decoder *decoder);
