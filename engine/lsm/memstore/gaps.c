#include "engine/lsm/memstore/gaps.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/lsm/disk/lock.h"

#define GAPS_MAX 32

/* A gap is dropped once puts have split it more often than this since a scan last used it, because rows are
 * evidently being written there. */
#define CUTS_MAX 4

struct gap {
    struct key_range range; /* Both of its keys point into `keys`. */
    uint8_t *keys;
    uint64_t read_point;
    int64_t now;
    uint64_t last_use;
    unsigned cuts;
};

struct gaps {
    atomic_uint references;
    atomic_size_t count;

    /* The lock guards the rest. A holder of the store's write lock may read the ranges without it. */
    pthread_mutex_t lock;
    uint64_t generation;
    uint64_t uses;
    /* The gaps are ordered and disjoint. The array has GAPS_MAX slots, and is NULL until the first gap. */
    struct gap *items;
};

struct gaps *gaps_new(void)
{
    struct gaps *gaps = malloc(sizeof *gaps);
    if (gaps)
        *gaps = (struct gaps){.references = 1, .lock = ADAPTIVE_LOCK};
    return gaps;
}

void gaps_ref(struct gaps *gaps)
{
    if (gaps)
        atomic_fetch_add_explicit(&gaps->references, 1, memory_order_relaxed);
}

void gaps_unref(struct gaps *gaps)
{
    if (!gaps || atomic_fetch_sub_explicit(&gaps->references, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < gaps->count; i++)
        free(gaps->items[i].keys);
    free(gaps->items);
    free(gaps);
}

/* ---- The list ---- */

static bool ends_after(struct key_range range, struct slice key)
{
    return range.stop.len == 0 || slice_compare(range.stop, key) > 0;
}

/* Returns the place of the first gap that ends after the key, or the count. */
static size_t first_ending_after(const struct gaps *gaps, struct slice key)
{
    size_t low = 0;
    for (size_t high = gaps->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (ends_after(gaps->items[middle].range, key))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool touches_next(const struct gaps *gaps, size_t at)
{
    return at + 1 < gaps->count && slice_equal(gaps->items[at].range.stop, gaps->items[at + 1].range.start);
}

/* Removes a gap from the list and returns it. The caller frees its keys. */
static struct gap take_out(struct gaps *gaps, size_t at)
{
    const struct gap gap = gaps->items[at];
    memmove(&gaps->items[at], &gaps->items[at + 1], (--gaps->count - at) * sizeof gap);
    return gap;
}

/* Replaces the gaps at indexes [first, end) with `gap`, widened to cover them, and copies its keys. If memory
 * runs out, it changes nothing and returns false. */
static bool replace(struct gaps *gaps, size_t first, size_t end, struct gap gap)
{
    for (const struct gap *old = &gaps->items[first]; old < &gaps->items[end]; old++) {
        if (slice_compare(old->range.start, gap.range.start) < 0)
            gap.range.start = old->range.start;
        if (gap.range.stop.len > 0 && ends_after(old->range, gap.range.stop))
            gap.range.stop = old->range.stop;
        gap.read_point = MAX(gap.read_point, old->read_point);
        gap.now = MAX(gap.now, old->now);
        gap.last_use = MAX(gap.last_use, old->last_use);
    }
    const struct key_range range = gap.range;
    gap.keys = malloc(range.start.len + range.stop.len + 1);
    if (!gap.keys)
        return false;
    slice_write(slice_write(gap.keys, range.start), range.stop);
    gap.range = (struct key_range){slice_at(gap.keys, range.start.len),
                                   slice_at(gap.keys + range.start.len, range.stop.len)};
    while (end > first)
        free(take_out(gaps, --end).keys);
    memmove(&gaps->items[first + 1], &gaps->items[first], (gaps->count++ - first) * sizeof gap);
    gaps->items[first] = gap;
    return true;
}

static uint64_t read_point_if_joined(const struct gaps *gaps, size_t at)
{
    return MAX(gaps->items[at].read_point, gaps->items[at + 1].read_point);
}

/* If the list is full, joins the oldest pair of touching gaps, or else drops the least recently used gap.
 * Joining is put off because scans that began before the newer half was found cannot use the result. */
static void free_one_slot(struct gaps *gaps)
{
    if (gaps->count < GAPS_MAX)
        return;
    size_t pair = SIZE_MAX;
    size_t least_used = 0;
    for (size_t i = 0; i < gaps->count; i++) {
        if (touches_next(gaps, i) &&
            (pair == SIZE_MAX || read_point_if_joined(gaps, i) < read_point_if_joined(gaps, pair)))
            pair = i;
        if (gaps->items[i].last_use < gaps->items[least_used].last_use)
            least_used = i;
    }
    if (pair == SIZE_MAX || !replace(gaps, pair, pair + 2, gaps->items[pair]))
        free(take_out(gaps, least_used).keys);
}

static void insert(struct gaps *gaps, struct gap gap)
{
    if (key_range_is_empty(gap.range))
        return;
    free_one_slot(gaps);
    const size_t first = first_ending_after(gaps, gap.range.start);
    size_t end = first;
    while (end < gaps->count && ends_after(gap.range, gaps->items[end].range.start))
        end++;
    replace(gaps, first, end, gap);
}

/* ---- Changes ---- */

void gaps_add_locked(struct gaps *gaps, struct key_range range, const struct gap_view *view,
                     int64_t latest_time)
{
    pthread_mutex_lock(&gaps->lock);
    for (size_t i = gaps->count; i-- > 0;)
        if (gaps->generation != view->generation || gaps->items[i].now > latest_time)
            free(take_out(gaps, i).keys);
    gaps->generation = view->generation;
    if (!gaps->items)
        gaps->items = calloc(GAPS_MAX, sizeof *gaps->items);
    if (gaps->items)
        insert(gaps, (struct gap){.range = range,
                                  .read_point = view->read_point,
                                  .now = view->now,
                                  .last_use = ++gaps->uses});
    pthread_mutex_unlock(&gaps->lock);
}

static void cut(struct gaps *gaps, size_t at, struct slice row)
{
    struct gap gap = take_out(gaps, at);
    const struct key_range whole = gap.range;
    struct arena arena = {0};
    const struct slice after = key_successor(row, &arena);
    if (++gap.cuts <= CUTS_MAX && !arena.failed) {
        gap.range = (struct key_range){whole.start, row};
        insert(gaps, gap);
        gap.range = (struct key_range){after, whole.stop};
        insert(gaps, gap);
    }
    arena_free(&arena);
    free(gap.keys);
}

void gaps_note_put_locked(struct gaps *gaps, struct slice row)
{
    const size_t at = first_ending_after(gaps, row);
    if (at == gaps->count || slice_compare(gaps->items[at].range.start, row) > 0)
        return;
    pthread_mutex_lock(&gaps->lock);
    cut(gaps, at, row);
    pthread_mutex_unlock(&gaps->lock);
}

/* ---- Looking up ---- */

/* Returns the gap that a scan enters at `bound`, or NULL. */
static struct gap *gap_at(struct gaps *gaps, struct slice bound, bool reversed)
{
    const size_t at = reversed && bound.len == 0 ? gaps->count - 1 : first_ending_after(gaps, bound);
    if (reversed && bound.len == 0)
        return gaps->items[at].range.stop.len == 0 ? &gaps->items[at] : NULL;
    if (reversed && at > 0 && slice_equal(gaps->items[at - 1].range.stop, bound))
        return &gaps->items[at - 1];
    if (at == gaps->count)
        return NULL;
    const int order = slice_compare(gaps->items[at].range.start, bound);
    return order < 0 || (order == 0 && !reversed) ? &gaps->items[at] : NULL;
}

bool gaps_are_empty(const struct gaps *gaps)
{
    return !gaps || atomic_load_explicit(&gaps->count, memory_order_relaxed) == 0;
}

bool gaps_jump(struct gaps *gaps, const struct gap_view *view, bool reversed, struct buffer *bound)
{
    if (gaps_are_empty(gaps))
        return false;
    pthread_mutex_lock(&gaps->lock);
    struct slice end = buffer_slice(bound);
    bool jumped = false;
    while (gaps->count > 0 && gaps->generation == view->generation && !(jumped && end.len == 0)) {
        struct gap *gap = gap_at(gaps, end, reversed);
        if (!gap || gap->read_point > view->read_point || gap->now > view->now)
            break;
        gap->last_use = ++gaps->uses;
        gap->cuts = 0;
        end = reversed ? gap->range.start : gap->range.stop;
        jumped = true;
    }
    if (jumped)
        buffer_set(bound, end);
    pthread_mutex_unlock(&gaps->lock);
    return jumped;
}
