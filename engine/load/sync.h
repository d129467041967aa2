/* Compares the sorted rows of a load with the table, and writes only the differences: new and changed cells,
 * and deletes for what the load lacks. */
#pragma once

#include "engine/store/store_ops.h"

/* The caller sets the first three fields, and leaves the rest zero. */
struct sync {
    struct bulk_writer *writer;
    /* The synced columns, sorted. A stored cell in one of them is deleted if the load has no value for it. */
    const struct column *columns;
    size_t column_count;

    uint64_t added_rows;
    uint64_t changed_rows;
    uint64_t removed_rows;

    struct arena arena;
    struct table_info table;
    bool any_family_expires;
    int64_t now;

    /* These fields point at the table's next cell. `stored_row` is NULL after the last one. */
    struct cursor *cursor;
    struct rows batch;
    const struct row *stored_row;
    size_t stored_cell;

    bool row_existed; /* The load's current row was in the table already. */
    bool row_changed;
    struct buffer removed_key; /* This is the key of the row that was removed last. */
};

/* Starts to read the table, as it is at this moment. */
MUST_CHECK int sync_open(struct sync *sync, struct call *call);

/* Compares the next row of a combiner with the table, and writes the differences. `context` is the sync. */
MUST_CHECK int sync_take(void *context, const struct row *row, struct call *call);

/* Removes the table's rows that follow the last row of the load. */
MUST_CHECK int sync_finish(struct sync *sync, struct call *call);

/* Leaves the sync ready to be opened again. Call this also after sync_open has failed. */
void sync_close(struct sync *sync);
