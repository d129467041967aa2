/* Writes the messages of an import that concern the file as a whole. */
#pragma once

#include "engine/import/mapping.h"

/* Sets `out` to the closing message, with the code 0. */
void import_describe_success(const struct mapping *mapping, const struct load_report *report,
                             struct error *out);

/* Extends the loader's error about two conflicting lines: it adds which field the key comes from and what the
 * user can do, and changes the code to EINVAL. */
int import_explain_conflict(const struct mapping *mapping, struct error *err);
