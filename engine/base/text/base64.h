/* Base64 as in RFC 4648, with padding. */
#pragma once

#include "engine/base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);

/* Writes the bytes to `to`, which may be where `text` lies or before it. Returns false for other text. */
MUST_CHECK bool base64_decode(struct slice text, uint8_t *to, size_t *len);
