/* Quotes arbitrary bytes so that the command parser reads them back as one argument. */
#pragma once

#include "engine/base/buffer.h"

/* Adds the bytes in double quotes. */
void command_quote(struct buffer *out, struct slice bytes);

/* Adds the bytes in single quotes if they need no escapes, and otherwise in double quotes. */
void command_quote_plainly(struct buffer *out, struct slice bytes);
