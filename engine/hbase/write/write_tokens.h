/* How a writer learns, after a failure, whether its append, count or conditional write was applied.
 *
 * HBase cannot say: its nonces do not survive a crash, two counts may write equal cells, and the version in
 * question may have been pushed out by the time that we look. So each such write leaves a token in a tag of
 * its cell, and copies the tokens of the version that it builds on. Other clients do not see tags.
 *
 *   i64 root | u64 token, newest first
 *
 * The root is the timestamp of the plain version on which the line began, or negative if the column was
 * absent. A token is 40 bits for the store and 24 for the write. A store makes one change to a row at a time,
 * so only its latest token is kept. */
#pragma once

#include "engine/base/arena.h"

#define LINEAGE_TOKENS_MAX 8
#define LINEAGE_BYTES_MAX (8 + 8 * LINEAGE_TOKENS_MAX)

uint64_t lineage_token(uint64_t identity, uint64_t serial);

/* The lineage of a version built on one that has `base`, or else is the root. arena_check tells whether it
 * could. */
struct slice lineage_extend(struct slice base, int64_t root, uint64_t token, struct arena *arena);

/* False for a plain version. */
bool lineage_root(struct slice lineage, int64_t *root);
bool lineage_has(struct slice lineage, uint64_t token);

/* Whether no store that wrote since the root has been left out. */
bool lineage_is_whole(struct slice lineage);
