/* Memory in bulk. Pieces of exactly HUGE_PAGE_BYTES come straight from the kernel, as huge pages where it has
 * them: they take one fault instead of 512, and go back to it when freed, whichever thread frees them. */
#pragma once

#include "engine/base/compiler.h"

#define HUGE_PAGE_BYTES (2 * MIB)

/* NULL without memory. */
void *pages_new(size_t bytes);
void pages_free(void *pages, size_t bytes);
