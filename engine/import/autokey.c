#include "engine/import/autokey.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "engine/base/text/number.h"

#define TIME_DIGITS 13
#define NUMBER_DIGITS 12
#define LAST_TIME INT64_C(9999999999999)

/* Returns the time in a key that autokey made, or -1 for any other key. */
static int64_t time_of_key(struct slice key)
{
    int64_t time;
    const bool has_form = key.len == AUTOKEY_PREFIX_BYTES + NUMBER_DIGITS && key.data[TIME_DIGITS] == '-' &&
                          key.data[AUTOKEY_PREFIX_BYTES - 1] == '-';
    return has_form && parse_int64(slice_head(key, TIME_DIGITS), &time) ? time : -1;
}

/* Raises `*time` above the time in the keys of earlier imports, which may have run in the same millisecond or
 * with a clock that was ahead. Such keys sort last among the keys that begin with a digit, so one batch of a
 * reversed scan finds them. */
static int pass_earlier_imports(struct store *store, const char *table, int64_t *time, struct call *call)
{
    char start[24];
    (void)snprintf(start, sizeof start, "%0*" PRId64, TIME_DIGITS, *time);
    const struct scan scan = {
        .range = {slice_of(start), slice_of(":")}, .reversed = true, .selection.detail = DETAIL_FIRST};
    struct cursor *cursor = NULL;
    struct rows batch = {0};
    int rc = store_scan(store, table, &scan, &cursor, call);
    if (rc == 0)
        rc = cursor_next(cursor, &batch, call);
    for (size_t i = 0; rc > 0 && i < batch.count; i++)
        *time = MAX(*time, time_of_key(batch.rows[i].key) + 1);
    cursor_close(cursor);
    return rc == -EACCES ? 0 : MIN(rc, 0); /* Writing may be allowed where reading is not. */
}

int autokey_choose(struct store *store, const char *table, struct autokey *out, struct call *call)
{
    uint32_t random;
    if (getrandom(&random, sizeof random, 0) < 0)
        return error_system(&call->error, -errno, "cannot draw a random number for autokey");
    int64_t time = store_now(store);
    const int rc = pass_earlier_imports(store, table, &time, call);
    (void)snprintf(out->prefix, sizeof out->prefix, "%0*" PRIu64 "-%08" PRIx32 "-", TIME_DIGITS,
                   MIN((uint64_t)time, (uint64_t)LAST_TIME), random);
    return rc;
}

struct slice autokey_make(const struct autokey *autokey, uint64_t number, struct arena *arena)
{
    uint8_t key[AUTOKEY_PREFIX_BYTES + NUMBER_DIGITS];
    memcpy(key, autokey->prefix, AUTOKEY_PREFIX_BYTES);
    for (size_t i = sizeof key; i-- > AUTOKEY_PREFIX_BYTES; number /= 10)
        key[i] = (uint8_t)('0' + number % 10);
    return arena_copy(arena, slice_at(key, sizeof key));
}
