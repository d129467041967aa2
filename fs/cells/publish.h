/* Puts drafts into the store: at a close, a sync or an unlock, and for an append also after a short wait. */
#pragma once

#include "fs/cells/draft.h"

/* Publishes what is due, for a request that has claimed the cell's node. */
MUST_CHECK int draft_publish(struct request *request, struct draft *draft);

/* Has the draft published soon, even if the file stays open. */
void draft_publish_soon(struct fs *fs, struct draft *draft, int64_t now);

/* Resets the draft, and frees its admitted room in the store, its journal entry and its appended bytes. */
void draft_clear(struct fs *fs, struct draft *draft);

/* Moves the unpublished bytes to the cell's `.unsaved` file, and makes a replacement refuse further writes
 * with `failure`. */
void draft_give_up(struct request *request, struct draft *draft, int failure, const char *cause);

/* Publishes the appends that have waited long enough. The loop calls it when `fs->appends.timer` fires. */
void drafts_publish_due(struct fs *fs);
