/* Numbers as people type them. Each parser takes the whole text, and returns false for anything else,
 * overflow included. */
#pragma once

#include "engine/base/buffer.h"

/* Decimal digits, after an optional sign. */
MUST_CHECK bool parse_int64(struct slice text, int64_t *number);

/* Bytes, or a number with K, M, G or T (powers of 1024) and perhaps B or iB, in any case. */
MUST_CHECK bool parse_size(struct slice text, uint64_t *bytes);

/* A number with ms, s, m, h or d. A bare number counts in units of `bare_unit_ms`. Never negative. */
MUST_CHECK bool parse_duration(struct slice text, int64_t bare_unit_ms, int64_t *ms);

/* Milliseconds since 1970, or an ISO 8601 date or time, which is local unless it names a zone. */
MUST_CHECK bool parse_timestamp(struct slice text, int64_t *ms);

/* A signed integer of 1 to 8 bytes, as Java stores it. */
int64_t decode_big_endian(struct slice bytes);

void format_int64(struct buffer *out, int64_t number);

/* Local ISO 8601 time, as HBase's shell prints it; parse_timestamp reads it back exactly. */
void format_timestamp(struct buffer *out, int64_t ms);
