/* Undoes the escapes that the outputs of cellfs write, and no others. An output writes \xHH, in upper case,
 * for a backslash, a control byte, a byte that is not UTF-8, and the first character of a formula. So D:\x64
 * stays as it is. */
#pragma once

#include "engine/base/escape.h"

/* This many bytes can decide what a backslash means, since one character may take four escapes. */
#define OWN_ESCAPE_LOOKAHEAD (4 * (size_t)ESCAPE_BYTES)

/* Moves text from the front of `*text` to `out`, with its escapes undone. If the field `goes_on` in later
 * input, an escape near the end is left unread. The result has BACKSLASH_ESCAPING if an escape was undone,
 * and BACKSLASH_PLAIN if a backslash began no \xHH at all. */
unsigned unescape_own(struct buffer *out, struct slice *text, bool starts_field, bool goes_on);

/* Returns a whole field with its escapes undone, which may be a copy in the arena. `met`, unless NULL, gets
 * what unescape_own returns. */
struct slice unescape_own_copy(struct arena *arena, struct slice text, unsigned *met);
