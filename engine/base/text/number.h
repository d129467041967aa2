/* Parses and formats numbers and times as people type them. A parser returns false unless the whole text is
 * valid and the number fits. */
#pragma once

#include "engine/base/buffer.h"

/* Parses decimal digits with an optional sign. */
MUST_CHECK bool parse_int64(struct slice text, int64_t *number);

/* Parses a number of bytes. It may end in K, M, G or T (powers of 1024) and B or iB, in any letter case. */
MUST_CHECK bool parse_size(struct slice text, uint64_t *bytes);

/* Parses a number that is not negative, followed by ms, s, m, h or d. A number without a unit counts in units
 * of `bare_unit_ms`. */
MUST_CHECK bool parse_duration(struct slice text, int64_t bare_unit_ms, int64_t *ms);

/* Parses a TTL: a duration above 0, or "forever" in any letter case, which gives 0. */
MUST_CHECK bool parse_ttl(struct slice text, int64_t bare_unit_ms, int64_t *ms);

/* Parses milliseconds since 1970, or an ISO 8601 date or time, which is local unless it names a zone. */
MUST_CHECK bool parse_timestamp(struct slice text, int64_t *ms);

/* Decodes a signed big-endian integer of 1 to 8 bytes, as Java stores it. */
int64_t decode_big_endian(struct slice bytes);

void format_int64(struct buffer *out, int64_t number);

/* Adds the local time in ISO 8601, as HBase's shell prints it. parse_timestamp reads it back exactly. */
void format_timestamp(struct buffer *out, int64_t ms);
