/* A gap is a range of keys in which a family has no live cell, although its memstores and files still hold
 * deleted or expired rows there. A scan that has had to walk over such rows notes the gap, and later scans
 * jump it. That keeps the head of a queue quick to read. Gaps are kept only in memory, and any of them may be
 * forgotten.
 *
 * Nothing dead comes back to life, so a gap holds until a put into it. Changes need the store's write lock,
 * and any thread may look a gap up. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/model/selection.h"

struct gaps;

/* Says at what point a gap was found or is looked for. A gap also holds at all later points of its
 * generation. */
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

/* `bound` is a key as merge_seek_row takes it. If a gap begins or goes on there, this moves the bound to the
 * gap's other end and returns true. An empty bound then means that no row is left. Check the buffer
 * afterwards. */
bool gaps_jump(struct gaps *gaps, const struct gap_view *view, bool reversed, struct buffer *bound);
