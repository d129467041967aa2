/* Reads a store that should hold the sample, by scans in both directions and by a lookup of each column. */
#pragma once

#include "tests/format/sample.h"

typedef bool version_test(const void *context, const struct sample_version *version);

/* What a store may do short of giving each live version and no other. NULL allows nothing. */
struct leeway {
    version_test *may_fail;   /* reading it is EBADMSG */
    version_test *may_differ; /* it is absent though live, or shows though not */
    const void *context;
};

/* Returns how many reads have failed. A wrong byte is never allowed. */
size_t assert_reads_as_sample(struct store *store, const struct sample *sample, const char *table,
                              struct leeway leeway);
