/* Lets a writer learn, after a failure, whether its append, increment or conditional write was applied.
 *
 * HBase cannot tell us: its nonces do not survive a crash, two increments may write equal cells, and our
 * version may be pushed out before we look. So each such write leaves a token in a tag of its cell, and
 * copies the tokens of the version that it builds on. Other clients do not see tags. The tag holds:
 *
 *   i64 root | u64 token, newest first
 *
 * The root is the timestamp of the tokenless version with which the chain began, or negative if the column
 * was absent. A token has 40 bits for the client and 24 for the write. A client makes one change to a row at
 * a time, so only its latest token is kept. */
#pragma once

#include "engine/base/arena.h"

#define WRITE_TOKENS_MAX 8
#define WRITE_TOKENS_BYTES_MAX (8 + 8 * WRITE_TOKENS_MAX)

uint64_t write_token_new(uint64_t client_id, uint64_t serial);

/* Returns the tag for a version that builds on one whose tag is `base`. If `base` is empty, a new chain
 * begins at `root`. Check the arena for failure afterwards. */
struct slice write_tokens_extend(struct slice base, int64_t root, uint64_t token, struct arena *arena);

/* Reads the root. Returns false for a version without tokens. */
bool write_tokens_root(struct slice tokens, int64_t *root);
bool write_tokens_contain(struct slice tokens, uint64_t token);

/* Returns true if the tag is not full, and so has a token of every client that wrote since the root. */
bool write_tokens_are_complete(struct slice tokens);
