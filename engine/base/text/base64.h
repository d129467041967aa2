/* Base64 as in RFC 4648, with padding. */
#pragma once

#include "engine/base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);

/* Decodes base64, or returns false if the text is invalid. The output may overlap the input, provided that
 * the output does not start later. */
MUST_CHECK bool base64_decode(struct slice text, uint8_t *to, size_t *len);
