/* Writes bytes as a string that the parser of commands reads back as one argument, whatever they hold. */
#pragma once

#include "engine/base/buffer.h"

/* Adds the bytes in double quotes. */
void command_quote(struct buffer *out, struct slice bytes);

/* Adds the bytes in single quotes if they need no escapes, and otherwise in double quotes. */
void command_quote_plainly(struct buffer *out, struct slice bytes);
