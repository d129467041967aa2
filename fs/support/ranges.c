#include "fs/support/ranges.h"

void ranges_add(struct buffer *set, struct range range)
{
    const size_t count = BUFFER_COUNT(set, struct range);
    if (!buffer_reserve(set, sizeof(range)))
        return;
    /* The ranges from `first` up to `after` touch the new one. Most writes come in order, so look from the
     * end. */
    struct range *ranges = BUFFER_ITEMS(set, struct range);
    size_t after = count;
    while (after > 0 && ranges[after - 1].start > range.end)
        after--;
    size_t first = after;
    for (; first > 0 && ranges[first - 1].end >= range.start; first--)
        range =
            (struct range){MIN(range.start, ranges[first - 1].start), MAX(range.end, ranges[first - 1].end)};
    memmove(ranges + first + 1, ranges + after, (count - after) * sizeof(range));
    ranges[first] = range;
    set->len = (first + 1 + count - after) * sizeof(range);
}
