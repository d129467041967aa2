/* A compaction merges runs that are neighbours in age into one. The caller holds the table's lock. */
#pragma once

#include "engine/lsm/catalog/compaction_policy.h"
#include "engine/lsm/state/lsm.h"

struct compaction_request {
    uint64_t table_id;
    enum compaction_kind kind;
    uint64_t region_id; /* 0 stands for all regions. */
    uint64_t family_id; /* 0 stands for all families. */
};

/* Makes one pass of compactions over the table's regions. Returns 1, or 0 if there was nothing to do. */
MUST_CHECK int compact_table(struct lsm *lsm, const struct compaction_request *request, struct call *call);

/* Holds merged runs that are written and not yet committed. The caller sets only `table_id`. */
struct compaction {
    uint64_t table_id;
    struct buffer results;
    struct buffer files;
    struct arena arena;
};

/* Merges all runs of the family, in every region, and keeps the versions that are visible under `rules`. */
MUST_CHECK int compaction_rewrite_family(struct compaction *compaction, struct lsm *lsm,
                                         const struct table *table, const struct family *family,
                                         const struct family_schema *rules, struct call *call);

/* Replaces the input runs by the merged runs in `edited`, an unsealed copy of the table. */
void compaction_apply(const struct compaction *compaction, struct table *edited);
void compaction_free(struct compaction *compaction);
