/* Reads a store file from end to end without its indexes, and finds the way back after damage: a frame's
 * checksum holds only at the offset for which it was written. */
#pragma once

#include "engine/lsm/file/file.h"

enum stretch_kind {
    STRETCH_FRAME,
    STRETCH_TRAILER,
    STRETCH_DAMAGE,
};

struct stretch {
    enum stretch_kind kind;
    uint64_t offset;
    uint64_t len;
    enum layout layout;
    struct frame frame;
    const struct block *block; /* if it is one; all its entries are sound, and its rows follow those before */
    struct trailer trailer;
};

typedef int stretch_visitor(void *context, const struct stretch *stretch, struct error *err);

/* Visits stretches that cover the whole file, and stops with the first negative result. A newer format is a
 * failure. */
MUST_CHECK int frames_walk(struct disk *disk, const char *name, stretch_visitor *visit, void *context,
                           struct error *err);

typedef int entry_visitor(void *context, struct slice row, const struct entry *entry, struct error *err);

MUST_CHECK int block_walk(const struct block *block, entry_visitor *visit, void *context, struct error *err);

/* These read what a failing disk still gives: a page that it refuses comes as zeros, which no checksum takes.
 */
MUST_CHECK int read_leniently(const struct descriptor *file, uint64_t offset, uint8_t *to, size_t len,
                              struct error *err);
MUST_CHECK int read_whole_leniently(struct disk *disk, const char *name, struct buffer *out,
                                    struct error *err);

/* Whether a read failed for the file's sake, and not for the reader's. */
static inline bool is_damage(int rc)
{
    return rc == -EBADMSG || rc == -EIO || rc == -EUCLEAN;
}
