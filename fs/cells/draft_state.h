/* The state of a draft. draft.c fills it, and publish.c puts it into the store. */
#pragma once

#include "fs/cells/draft.h"
#include "fs/cells/writers.h"
#include "fs/support/journal.h"

/* What the next publication has to do. */
enum change_due {
    DUE_NOTHING,
    DUE_CREATION,   /* It makes an empty cell, unless the cell exists by then. */
    DUE_TRUNCATION, /* It empties the cell, unless somebody has written the cell since the open. */
    DUE_REPLACEMENT,
    DUE_APPEND,
};

struct draft {
    struct open_cell *cell;
    struct writers writers;
    struct admission admission;
    struct journal_entry journal;
    enum change_due due;
    int failure; /* After a failure, every write is refused and nothing more is published. */
    bool syncs;
    struct content appended;

    /* Writes in place go over whichever version is the newest, so that others may change other parts of the
     * cell meanwhile. After a truncation the draft is the whole value. */
    struct buffer written; /* The ranges (ranges.h) that were written since the last publication. */
    bool opened_truncating;
    bool truncated;

    /* A truncation compares these with the cell, to tell whether it was written meanwhile. */
    bool existed;
    int64_t timestamp_seen;
    uint64_t size_seen;
    uint32_t publications_seen;
    bool lost_a_helper; /* A process that shared the file was killed before anything was written. */

    bool has_version; /* The next publication amends the version at `timestamp`. */
    int64_t timestamp;
    int64_t expires; /* When the version's own TTL ends, or 0. */

    /* The filesystem's mutex guards these. They place the draft in `fs->waiting_appends`. */
    int64_t publish_at; /* By steady_ms, or 0 if the draft is not in that list. */
    struct draft *prev, *next;
};

/* Publishes what is due, for a request that has claimed the cell's node. */
MUST_CHECK int draft_publish(struct request *request, struct draft *draft);

/* Has the draft published soon, even if the file stays open. */
void draft_publish_soon(struct fs *fs, struct draft *draft, int64_t now);

/* Nothing is due any more: frees the room, the journal entry and the appended bytes. */
void draft_settle(struct fs *fs, struct draft *draft);

/* Moves the unpublished bytes to the cell's `.unsaved` file, and refuses further writes with `failure`. */
void draft_give_up(struct request *request, struct draft *draft, int failure, const char *cause);

/* Returns the bytes that the next publication sends. */
static inline const struct content *draft_content(const struct draft *draft)
{
    return draft->due == DUE_APPEND ? &draft->appended : &draft->cell->content;
}

static inline bool draft_has_writes(const struct draft *draft)
{
    return draft->due == DUE_REPLACEMENT || draft->due == DUE_APPEND;
}
