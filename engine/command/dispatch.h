/* Dispatches a parsed statement to the handler of its command. */
#pragma once

#include "engine/command/call/invocation.h"

/* Checks the command's name, the caller's rights and the number of arguments, reads the table argument, and
 * calls the handler. */
MUST_CHECK int command_dispatch(struct invocation *invocation, const struct statement *statement);
