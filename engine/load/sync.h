/* Compares the sorted rows of a load with the table, and writes only the differences: new and changed cells,
 * and deletes for what the load lacks. */
#pragma once

#include "engine/store/store_ops.h"

/* Set the first three, and leave the rest zero. */
struct sync {
    struct bulk_writer *writer;
    const struct column *columns; /* in order; a row of the load loses those of them that it lacks */
    size_t column_count;

    uint64_t added_rows;
    uint64_t changed_rows;
    uint64_t removed_rows;

    struct arena arena;
    struct table_info table;
    bool any_family_expires;
    int64_t now;

    /* The table's next cell. `stored_row` is NULL after the last. */
    struct cursor *cursor;
    struct rows batch;
    const struct row *stored_row;
    size_t stored_cell;

    bool row_existed; /* these two describe the load's present row */
    bool row_changed;
    struct buffer removed_key; /* of the row that was last removed */
};

/* Starts to read the table, as it is at this moment. */
MUST_CHECK int sync_open(struct sync *sync, struct call *call);

/* Takes the rows of a combiner. */
MUST_CHECK int sync_take(void *context, const struct row *row, struct call *call);

/* Removes the rows that follow the load's last. */
MUST_CHECK int sync_finish(struct sync *sync, struct call *call);

/* Leaves it ready to be opened again. Call it also after sync_open has failed. */
void sync_close(struct sync *sync);
