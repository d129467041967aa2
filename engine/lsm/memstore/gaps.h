/* A gap is a range of keys in which a family has no live cell, although its memstores and files still hold
 * deleted or expired rows there. A scan that had to walk over such rows records the gap, and later scans skip
 * it. This keeps the head of a queue quick to read. Gaps are kept only in memory, and any of them may be
 * forgotten.
 *
 * Deleted and expired cells never reappear, so a gap stays valid until a put into its range. Changes need the
 * store's write lock, and any thread may look a gap up. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/model/selection.h"

struct gaps;

/* The state of the store when a gap was found or is looked up. A gap is valid for every view with the same
 * generation and with a read point and time that are no earlier. */
struct gap_view {
    uint64_t generation; /* An import or an alter starts a new generation. */
    uint64_t read_point;
    int64_t now;
};

/* Returns an empty list with one reference, or NULL if memory runs out. */
struct gaps *gaps_new(void);
void gaps_ref(struct gaps *gaps);
void gaps_unref(struct gaps *gaps);

/* This takes no lock, so its answer may be out of date. */
bool gaps_are_empty(const struct gaps *gaps);

/* Adds a gap. `latest_time` is the store's current time. Gaps that were found at a later time, before the
 * clock stepped back, are forgotten. */
void gaps_add_locked(struct gaps *gaps, struct key_range range, const struct gap_view *view,
                     int64_t latest_time);
void gaps_note_put_locked(struct gaps *gaps, struct slice row);

/* Skips the gap, if any, that a scan enters at `bound`, which is a key as merge_seek_row takes it. Moves
 * `bound` to the gap's far end and returns true. An empty bound then means that no row is left. The caller
 * must check `bound` for a failed allocation. */
bool gaps_jump(struct gaps *gaps, const struct gap_view *view, bool reversed, struct buffer *bound);
