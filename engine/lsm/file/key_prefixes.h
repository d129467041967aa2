/* Speeds up the search of sorted keys that lie scattered in memory. Each key's "head" is the four bytes after
 * the prefix that all of them share, as a number. Most of a search then stays within one small array. */
#pragma once

#include <endian.h>

#include "engine/base/slice.h"

struct heads {
    struct slice prefix;
    uint32_t *values;
    uint32_t count;
};

/* Positions from `low` up to but not including `high`. */
struct span {
    uint32_t low;
    uint32_t high;
};

static inline struct slice shared_prefix(struct slice first, struct slice last)
{
    size_t len = 0;
    while (len < first.len && len < last.len && first.data[len] == last.data[len])
        len++;
    return slice_head(first, len);
}

static inline uint32_t head_of(struct slice key, size_t skip)
{
    uint32_t head = 0;
    if (key.len >= skip + sizeof head) {
        memcpy(&head, key.data + skip, sizeof head);
        return be32toh(head);
    }
    for (size_t i = skip; i < key.len; i++)
        head |= (uint32_t)key.data[i] << (24 - 8 * (i - skip));
    return head;
}

/* For heads that are unlikely to be in the processor's cache: a search would wait for line after line. */
static inline void heads_prefetch(const struct heads *heads)
{
    __builtin_prefetch(heads->prefix.data);
    for (uint32_t i = 0; i < heads->count; i += 64 / sizeof *heads->values)
        __builtin_prefetch(&heads->values[i]);
}

/* How many values are below `head`. It has no branch to mispredict. */
static inline uint32_t heads_below(const uint32_t *values, uint32_t count, uint64_t head)
{
    uint32_t base = 0;
    for (; count > 1; count -= count / 2)
        base += values[base + count / 2 - 1] < head ? count / 2 : 0;
    return base + (count == 1 && values[base] < head);
}

/* The keys that heads cannot tell from `key`. All before them are less, and all after them greater. */
static inline struct span heads_narrow(const struct heads *heads, struct slice key)
{
    const int order = slice_compare(slice_head(key, heads->prefix.len), heads->prefix);
    if (order != 0)
        return order < 0 ? (struct span){0, 0} : (struct span){heads->count, heads->count};
    const uint32_t head = head_of(key, heads->prefix.len);
    const uint32_t low = heads_below(heads->values, heads->count, head);
    if (low == heads->count || heads->values[low] != head)
        return (struct span){low, low};
    if (low + 1 == heads->count || heads->values[low + 1] != head)
        return (struct span){low, low + 1};
    return (struct span){low, low + heads_below(heads->values + low, heads->count - low, (uint64_t)head + 1)};
}
