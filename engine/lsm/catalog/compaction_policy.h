/* Decides which runs are worth merging. In this file, as in HBase, a "store" is one family of one region. */
#pragma once

#include "engine/lsm/catalog/table.h"

/* Small regions share an output file and a commit, until their inputs come to this much. */
#define COMPACTION_BATCH_BYTES (32 * MIB)

enum compaction_kind {
    COMPACTION_DUE,   /* Only merges that pay off even while writes go on. */
    COMPACTION_QUIET, /* Also merges that pay off only while the table is idle. */
    COMPACTION_MINOR, /* A user asked for a compaction, so any two runs qualify. */
    COMPACTION_MAJOR, /* Merges all runs, and rewrites even a single one. */
};

/* The inputs of one compaction, which are neighbours in age: the runs of one family among the region's runs
 * at indexes [first, end). */
struct window {
    size_t first;
    size_t end; /* 0 if there is nothing to compact. */
    uint64_t bytes;
    bool has_oldest;
};

struct window compaction_choose_window(const struct table *table, const struct region *region,
                                       const struct family *family, enum compaction_kind kind, int64_t now);

/* Returns how many of the table's stores are due for a compaction. */
size_t table_due_compactions(const struct table *table, enum compaction_kind kind, int64_t now);

/* Returns by how many runs compaction has fallen behind in the table's most crowded store. If this is not 0,
 * whoever adds runs should slow down. */
size_t table_backlog(const struct table *table);
