/* Recognises Ruby that HBase's shell would run, and that our grammar would take for plain words. */
#pragma once

#include "engine/command/syntax/syntax.h"

/* Returns true if a statement that begins with no command's name looks like Ruby, as `t = get_table` does. */
bool ruby_is_statement(const struct value *name);

/* Returns a word such as Time.now.to_i among the arguments, if they quote all their other text; or NULL. */
const struct value *ruby_find_call(const struct value *arguments);
