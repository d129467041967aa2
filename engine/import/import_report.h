/* What an import tells its user about the file as a whole. */
#pragma once

#include "engine/import/mapping.h"

/* Sets `out` to the closing message, with the code 0. */
void import_describe_success(const struct mapping *mapping, const struct load_report *report,
                             struct error *out);

/* Adds the key's origin and the remedies to a loader's refusal of two lines that conflict, and makes it
 * EINVAL.
 */
int import_explain_conflict(const struct mapping *mapping, struct error *err);
