/* What has been written to an open cell and is not yet published.
 *
 * A *replacement* changes the open cell's own bytes, and is published whole, as one version. An *append*
 * keeps only the added bytes, so that it cannot undo another writer's. Both are copied to the journal
 * (journal.h) before the write returns.
 *
 * Unless a function says otherwise, the request must have claimed the cell's node. */
#pragma once

#include "fs/cells/open_cell.h"

/* Gives the open cell a draft, or adds one more open to the draft that it has. `exists` tells whether the
 * store has the cell. */
MUST_CHECK int draft_open(struct request *request, struct open_cell *cell, struct node *node,
                          const struct location *at, bool exists);

/* The open has succeeded. */
void draft_opened(struct request *request, struct open_cell *cell);
void draft_free(struct fs *fs, struct draft *draft);

/* These are the operations of an open cell's handle. */
int draft_write(struct request *request);
int draft_truncate(struct request *request);
int draft_flush(struct request *request);
int draft_sync(struct request *request);
int draft_release(struct request *request);
bool draft_seems_closed(struct request *request);

/* Publishes the appends that have waited long enough. The loop calls it when `fs->append_timer` fires. */
void drafts_publish_due(struct fs *fs);

/* ---- For the open cell, which need not have a draft ---- */

/* Publishes what was written, but not a mere truncation or creation. */
MUST_CHECK int draft_publish_writes(struct request *request, struct open_cell *cell);

/* Returns the process that opened the cell for writing, or 0. */
pid_t draft_opener(const struct open_cell *cell);

/* Returns whether the open cell's bytes hold unpublished writes or a truncation. */
bool draft_replaces(const struct open_cell *cell);

/* Returns whether the open cell was truncated, so that its bytes no longer depend on the store's. */
bool draft_is_whole_value(const struct open_cell *cell);

/* Makes `value` a copy of itself, in the request's arena, with the unpublished writes laid over it. */
MUST_CHECK int draft_lay_over(struct request *request, const struct open_cell *cell, struct slice *value);

uint64_t draft_appended_bytes(const struct open_cell *cell);

/* Completes a read that has reached the end of the open cell's own bytes. */
MUST_CHECK int draft_read_appended(struct request *request, const struct open_cell *cell, struct buffer *out);

/* Copies all that the file holds for its writer into the request's arena. */
MUST_CHECK int draft_copy_bytes(struct request *request, const struct open_cell *cell, struct slice *out);

/* ---- For requests that name a cell. The first three need no claim. ---- */

/* Returns whether the cell is open for writing. */
bool draft_exists_locked(const struct node *node);

/* Returns whether a cell at or below the node is open for writing. */
bool draft_exists_below(struct fs *fs, struct node *top);

/* Returns the cell that the request's process opened last for writing, or NULL. Callers that we cannot
 * see count as one process. */
struct open_cell *draft_of_caller_locked(const struct request *request, const struct node *node);

/* Returns whether the request came through a descriptor of its inode's open cell, as far as can be told. */
bool draft_is_callers(struct request *request);

/* Publishes what the request's process has written to the cell so far. */
MUST_CHECK int draft_publish_own(struct request *request, struct node *node);

/* Gives the TTL to the version that the caller is writing, and returns false if it is writing none. */
bool draft_set_own_ttl(struct request *request, int64_t ttl_ms);

/* The cell was removed, so a crash must not bring its drafts back. */
void drafts_forget(struct fs *fs, struct node *node);
