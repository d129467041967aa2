#include "engine/base/text/spelling.h"

#include <inttypes.h>
#include <xxhash.h>

#define HASH_PREFIX "\\#"
#define SUFFIX_BYTES (sizeof(HASH_PREFIX) - 1 + 2 * sizeof(XXH128_hash_t))

/* Returns how many bytes of the name fit before the hash suffix, without splitting a character or escape. */
static size_t kept_length(struct slice spelling)
{
    size_t kept = 0;
    for (;;) {
        const struct slice rest = slice_tail(spelling, kept);
        const size_t unit = rest.data[0] == '\\' ? ESCAPE_BYTES : utf8_char_len(rest);
        if (kept + unit > SPELLING_MAX - SUFFIX_BYTES)
            return kept;
        kept += unit;
    }
}

bool spelling_add(struct buffer *out, struct slice key, enum escape_style style)
{
    const size_t start = out->len;
    /* Only the start of a long key can appear in its name, so the rest need not be escaped. */
    escape_bytes(out, slice_head(key, (size_t)2 * SPELLING_MAX), style);
    if (out->failed || out->len - start <= SPELLING_MAX)
        return false;
    out->len = start + kept_length(slice_tail(buffer_slice(out), start));
    const XXH128_hash_t hash = XXH3_128bits(key.data, key.len);
    buffer_printf(out, HASH_PREFIX "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return !out->failed;
}

static bool is_plain_ascii(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.data[i] < ' ' || name.data[i] > '~' || name.data[i] == '\\' || name.data[i] == '/')
            return false;
    return name.len > 0 && name.data[0] != '.';
}

enum spelling_kind spelling_parse(struct buffer *key, struct slice name, enum escape_style style)
{
    if (name.len > SPELLING_MAX)
        return SPELLING_WRONG;
    if (is_plain_ascii(name)) {
        buffer_add(key, name);
        return SPELLING_WHOLE;
    }
    /* A shortened name is always nearly SPELLING_MAX bytes long. A shorter name with a hash suffix matches no
     * key, so it is rejected here: searching for its key could scan a whole table. */
    const bool shortened =
        name.len > SPELLING_MAX - ESCAPE_BYTES &&
        slice_starts_with(slice_tail(name, name.len - SUFFIX_BYTES), slice_of(HASH_PREFIX));
    const struct slice text = shortened ? slice_head(name, name.len - SUFFIX_BYTES) : name;
    const size_t start = key->len;
    unescape_bytes(key, text);

    struct buffer again = {0};
    escape_bytes(&again, slice_tail(buffer_slice(key), start), style);
    const bool canonical = slice_equal(buffer_slice(&again), text);
    key->failed |= again.failed;
    buffer_free(&again);
    if (!canonical)
        return SPELLING_WRONG;
    return shortened ? SPELLING_SHORTENED : SPELLING_WHOLE;
}
