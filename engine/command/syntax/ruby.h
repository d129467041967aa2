/* Recognises Ruby that HBase's shell would run, but that our parser would mistake for plain words. */
#pragma once

#include "engine/command/syntax/syntax.h"

/* Returns true if a statement whose first word is not a command looks like Ruby, as `t = get_table` does. */
bool ruby_is_statement(const struct value *name);

/* Returns the first argument that looks like a method call, such as Time.now.to_i, or NULL. It reports one
 * only if all other text among the arguments is quoted, as Ruby requires. */
const struct value *ruby_find_call(const struct value *arguments);
