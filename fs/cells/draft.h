/* What has been written to an open cell and is not yet published.
 *
 * A *replacement* changes the open cell's own bytes, and is published whole, as one version. An *append*
 * keeps only the added bytes, so that it cannot undo another writer's. Both are copied to the journal
 * (journal.h) before the write returns.
 *
 * Unless a function says otherwise, the request must have claimed the cell's node. */
#pragma once

#include "fs/cells/open_cell.h"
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
    int failure; /* After a replacement has failed, every write is refused and nothing more is published. */
    bool syncs;
    struct content appended;

    /* Writes in place go over whichever version is the newest, so that others may change other parts of the
     * cell meanwhile. After a truncation the draft is the whole value. */
    struct buffer written;  /* The ranges (ranges.h) that were written since the last publication. */
    bool truncated;         /* The file was truncated since the last publication. */
    bool opened_truncating; /* Opened with O_TRUNC: the draft stays the whole value until a lock is taken. */

    /* The cell as the draft last saw it. A truncation uses these to detect a write by somebody else. */
    bool existed;
    int64_t timestamp_seen;
    uint64_t size_seen;
    uint32_t publications_seen;
    bool lost_a_helper; /* A process that shared the file was killed before anything was written. */

    bool has_version; /* The next publication amends the version at `timestamp`. */
    int64_t timestamp;
    int64_t expires; /* When the version's own TTL ends, or 0. */

    /* The filesystem's mutex guards these. They place the draft in `fs->appends.waiting`. */
    int64_t publish_at; /* By steady_ms, or 0 if the draft is not in that list. */
    struct draft *prev, *next;
};

/* Returns the bytes that the next publication sends. */
static inline const struct content *draft_content(const struct draft *draft)
{
    return draft->due == DUE_APPEND ? &draft->appended : &draft->cell->content;
}

static inline bool draft_has_writes(const struct draft *draft)
{
    return draft->due == DUE_REPLACEMENT || draft->due == DUE_APPEND;
}

/* ---- For the open cell, which need not have a draft ---- */

/* Returns whether the open cell's bytes hold unpublished writes or a truncation. */
bool draft_replaces(const struct open_cell *cell);

/* Returns whether the open cell was truncated, so that its bytes no longer depend on the store's. */
bool draft_is_whole_value(const struct open_cell *cell);

/* Replaces `*value` with a copy, in the request's arena, that has the unpublished writes applied. */
MUST_CHECK int draft_lay_over(struct request *request, const struct open_cell *cell, struct slice *value);

/* Adds the unpublished appended bytes to a read that has reached the end of the open cell's content. */
MUST_CHECK int draft_read_appended(struct request *request, const struct open_cell *cell, struct buffer *out);

/* Copies the draft's bytes (see draft_content) into the request's arena. */
MUST_CHECK int draft_copy_bytes(struct request *request, const struct open_cell *cell, struct slice *out);

/* ---- For requests that name a cell. All but the last need no claim. ---- */

/* Returns whether the cell is open for writing. */
bool draft_exists_locked(const struct node *node);

/* Returns whether a cell at or below the node is open for writing. */
bool draft_exists_below(struct fs *fs, struct node *top);

/* Returns the cell that the request's process opened last for writing, or NULL. Callers that we cannot
 * see count as one process. */
struct open_cell *draft_of_caller_locked(const struct request *request, const struct node *node);

/* Returns whether the request came through a descriptor of its inode's open cell, as far as can be told. */
bool draft_is_callers(struct request *request);
