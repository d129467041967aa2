/* Which of a store's runs are worth merging. A store is one family of one region. */
#pragma once

#include "engine/lsm/catalog/table.h"

/* Small regions share an output file and a commit, until their inputs come to this much. */
#define COMPACTION_BATCH_BYTES (32 * MIB)

enum compaction_kind {
    COMPACTION_DUE,   /* only what pays by itself */
    COMPACTION_QUIET, /* also what is worth doing while nobody writes */
    COMPACTION_MINOR, /* asked for: any two runs will do */
    COMPACTION_MAJOR, /* all runs, even a single one */
};

/* Neighbours in age: the family's runs among the region's from `first` up to but not including `end`. */
struct window {
    size_t first;
    size_t end; /* 0 if there is nothing to do */
    uint64_t bytes;
    bool has_oldest;
};

struct window compaction_choose_window(const struct table *table, const struct region *region,
                                       const struct family *family, enum compaction_kind kind, int64_t now);

/* How many of its stores are due for a compaction. */
size_t table_due_compactions(const struct table *table, enum compaction_kind kind, int64_t now);

/* By how many runs compaction has fallen behind in its most crowded store. Whoever adds runs should then slow
 * down. */
size_t table_backlog(const struct table *table);
