/* Base64 as in RFC 4648, with padding. */
#pragma once

#include "engine/base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);

/* Decodes the text to `to`, which may overlap `text` if it does not start after it. Returns false if the text
 * is not base64. */
MUST_CHECK bool base64_decode(struct slice text, uint8_t *to, size_t *len);
