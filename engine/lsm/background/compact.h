/* Compaction: runs that are neighbours in age are merged into one. The caller has a claim on the table. */
#pragma once

#include "engine/lsm/catalog/compaction_policy.h"
#include "engine/lsm/state/lsm.h"

struct compaction_request {
    uint64_t table_id;
    enum compaction_kind kind;
    uint64_t region_id; /* 0 for all */
    uint64_t family_id; /* 0 for all */
};

/* Goes once over the regions. Returns 1, or 0 if there was nothing to do. */
MUST_CHECK int compact_table(struct lsm *lsm, const struct compaction_request *request, struct call *call);

/* Merged runs that are written and not yet committed. Zero is a valid start. */
struct compaction {
    struct buffer results;
    struct buffer files;
    struct arena arena;
};

/* Merges all runs of the family, in every region, keeping what `rules` show. */
MUST_CHECK int compaction_rewrite_family(struct compaction *compaction, struct lsm *lsm,
                                         const struct table *table, const struct family *family,
                                         const struct family_schema *rules, struct call *call);

/* Puts the merged runs in place of their inputs, in an unsealed copy of the table. */
void compaction_apply(const struct compaction *compaction, struct table *edited);
void compaction_free(struct compaction *compaction);
