/* Parses the times that `since=` and `until=` take. */
#pragma once

#include "engine/base/buffer.h"

/* Reads milliseconds since 1970, ISO 8601, @SECONDS, `today`, `yesterday`, or a span before `now` such as
 * 12h. Returns 1 if the result depends on `now`, and 0 if it does not. A number that looks like seconds or
 * like a date is EINVAL, unless it ends in "ms". */
MUST_CHECK int time_bound_parse(struct slice text, int64_t now, int64_t *ms, struct error *err);
