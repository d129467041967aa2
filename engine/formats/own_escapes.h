/* Undoes the escapes that the outputs of cellfs write, and no others. An output writes \xHH, in upper case,
 * for a backslash, a control byte, a byte that is not UTF-8, and the first character of a formula. No output
 * would escape a letter, so a path such as D:\x64 is left unchanged. */
#pragma once

#include "engine/base/escape.h"

/* The lookahead needed to interpret a backslash. One UTF-8 character may be written as four escapes. */
#define OWN_ESCAPE_LOOKAHEAD (4 * (size_t)ESCAPE_BYTES)

/* Moves text from the front of `*text` to `out`, with its escapes undone. If `goes_on`, the field continues
 * in later input, and an escape near the end is left unread. The result has the bit BACKSLASH_ESCAPING if an
 * escape was undone, and BACKSLASH_PLAIN if some backslash did not begin a \xHH. */
unsigned unescape_own(struct buffer *out, struct slice *text, bool starts_field, bool goes_on);

/* Returns a whole field with its escapes undone, possibly as a copy in the arena. Unless `met` is NULL, it
 * receives the BACKSLASH_ bits that unescape_own returns. */
struct slice unescape_own_copy(struct arena *arena, struct slice text, unsigned *met);
