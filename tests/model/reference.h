/* The data model at its plainest: a sorted array of versions, from which whatever dies is removed at once.
 * It borrows all bytes, and shares no logic with any store but the arithmetic of counters. */
#pragma once

#include "engine/model/mutation.h"
#include "engine/model/selection.h"

#define FAMILY_COUNT 3 /* named "a", "b" and "c" */

struct reference_entry {
    struct slice row;
    struct cell cell;
};

/* A buffer of entries is in the order of a scan. */
#define ENTRIES(buffer) BUFFER_ITEMS(buffer, struct reference_entry)
#define ENTRY_COUNT(buffer) BUFFER_COUNT(buffer, struct reference_entry)

struct family_rules {
    uint32_t versions; /* 0 if the table lacks the family */
    uint32_t min_versions;
    int64_t ttl_ms; /* or NEVER */
};

struct reference {
    bool exists;
    int64_t now;
    struct family_rules families[FAMILY_COUNT];
    struct buffer entries;
};

struct slice family_name(size_t index);
void entries_add(struct buffer *entries, struct slice row, const struct cell *cell);

/* How many entries from `start` on belong to its row. */
size_t entries_row_len(const struct buffer *entries, size_t start);

bool cell_has_column(const struct cell *cell, const struct column *column);

void reference_copy(struct reference *to, const struct reference *from);
void reference_free(struct reference *table);

/* NULL if the table lacks the family. */
const struct family_rules *reference_rules(const struct reference *table, struct slice family);

void reference_advance(struct reference *table, int64_t now);
void reference_alter(struct reference *table, size_t family, struct family_rules rules);

/* These return what a store should. `outcomes` gets one for each operation. New values go to the arena. */
int reference_mutate(struct reference *table, const struct mutation *mutation, struct outcome *outcomes,
                     struct arena *arena);
int reference_move(struct reference *from, struct slice from_row, const struct column *from_column,
                   struct reference *to, struct slice to_row, const struct column *to_column,
                   bool keep_target);

/* Writes a version as it is given. */
void reference_put(struct reference *table, const struct reference_entry *entry);

/* NULL for an absent column. */
const struct cell *reference_newest(const struct reference *table, struct slice row,
                                    const struct column *column);

/* Adds what the scan returns to `out`, without its filter and with all values. */
int reference_scan(const struct reference *table, const struct scan *scan, struct buffer *out);
