/* What memstores and store files hold for a column: versions, and floors.
 *
 * Sources are ordered by age. A floor of T on a column, or on a row for all its columns in the family, hides
 * the versions up to and including T in every older source. A plain delete is a floor of NEVER. A version
 * that has expired by its own TTL still hides the one with its timestamp in older sources; deleting a single
 * version leaves such a husk, with no value. */
#pragma once

#include "engine/model/row.h"

#define NO_FLOOR INT64_C(-1)
#define TOMBSTONE INT64_C(0) /* as `expires` */

struct version {
    int64_t timestamp;
    int64_t expires;
    struct slice value; /* without `data` it is large, and lies in frames of its own from `large_at` on */
    uint64_t large_at;
};

static inline bool version_has_ttl(const struct version *version)
{
    return version->expires != NEVER && version->expires != TOMBSTONE;
}

/* A timestamp in a file with this shift. */
static inline int64_t timestamp_shifted(int64_t timestamp, int64_t shift)
{
    return MIN(time_after(timestamp, shift), NEVER - 1);
}

static inline bool version_is_large(const struct version *version)
{
    return !version->value.data && version->value.len > 0;
}
