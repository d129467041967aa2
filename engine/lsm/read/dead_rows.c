#include "engine/lsm/read/dead_rows.h"

/* A walk looks for a known gap after this many rows. */
#define ROWS_PER_LOOK 16

/* To record a gap of fewer rows than this, a scan does not wait for the write lock. */
#define ROWS_WORTH_WAITING 2048

static struct gap_view gap_view_of(const struct family_scan *scan)
{
    return (struct gap_view){scan->family->gap_generation, scan->view->read_point, scan->view->now};
}

static struct slice first_bound(const struct family_scan *scan)
{
    return scan->merge->reversed ? scan->range.stop : scan->range.start;
}

/* Moves `bound` past any known gap, and seeks the merge there. `is_there` says that the merge is already at
 * the original bound. Returns 1 if there was a gap. */
static int seek_past_gap(const struct family_scan *scan, struct buffer *bound, bool is_there,
                         struct error *err)
{
    const struct gap_view view = gap_view_of(scan);
    const bool jumped = gaps_jump(scan->family->gaps, &view, scan->merge->reversed, bound);
    int rc = buffer_check(bound, err);
    if (rc == 0 && jumped && bound->len == 0)
        merge_close(scan->merge);
    else if (rc == 0 && (jumped || !is_there))
        rc = merge_seek_row(scan->merge, buffer_slice(bound), err);
    return rc < 0 ? rc : jumped;
}

int dead_rows_seek_first(const struct family_scan *scan, struct error *err)
{
    if (gaps_are_empty(scan->family->gaps))
        return merge_seek_row(scan->merge, slice_of(""), err);
    struct buffer bound = {0};
    buffer_set(&bound, first_bound(scan));
    const int rc = seek_past_gap(scan, &bound, false, err);
    buffer_free(&bound);
    return MIN(rc, 0);
}

/* ---- Noting a gap ---- */

/* Returns true if nothing was put into the range since the scan's read point. Writers update only the gaps
 * that are already recorded, so a new gap needs this check. */
static bool is_still_dead_locked(const struct family_scan *scan, struct key_range range)
{
    const struct table *table = catalog_table_by_id(lsm_catalog(scan->lsm), scan->view->table->id);
    const struct family *family = table ? table_family_by_id(table, scan->family->id) : NULL;
    if (!family || family->active != scan->family->active ||
        family->gap_generation != scan->family->gap_generation)
        return false;
    return scan->lsm->writer.last_edit_number == scan->view->read_point ||
           !memstore_has_put_after(family->active, range, scan->view->read_point);
}

/* Records the gap between `from` and `to`, which are in scan order and have `rows` dead rows between them. */
static void note_gap(const struct family_scan *scan, const struct buffer *from, const struct buffer *to,
                     int rows)
{
    pthread_mutex_t *lock = &scan->lsm->writer.lock;
    if (rows == 0 || from->failed || to->failed ||
        !(rows < ROWS_WORTH_WAITING ? pthread_mutex_trylock(lock) == 0 : lock_soon(lock)))
        return;
    const struct key_range range = scan->merge->reversed
                                       ? (struct key_range){buffer_slice(to), buffer_slice(from)}
                                       : (struct key_range){buffer_slice(from), buffer_slice(to)};
    const struct gap_view view = gap_view_of(scan);
    if (is_still_dead_locked(scan, range))
        gaps_add_locked(scan->family->gaps, range, &view, store_clock_latest(&scan->lsm->clock));
    pthread_mutex_unlock(lock);
}

/* ---- Walking ---- */

/* Sets `bound` to the seek key of the merge's current row, or to the range's far end if there is no row. */
static void present_bound(const struct family_scan *scan, struct buffer *bound)
{
    const struct merge *merge = scan->merge;
    buffer_set(bound, merge->has_row ? merge->row : merge->reversed ? scan->range.start : scan->range.stop);
    if (merge->has_row && merge->reversed)
        buffer_add_byte(bound, 0);
}

/* Returns 1 if the row has a live cell. Otherwise it moves on to the next row, and returns 0. */
static int pass_if_dead(struct merge *merge, struct error *err)
{
    int rc = merge_seek_column(merge, slice_of(""), err);
    while (rc == 0 && merge->has_column && (rc = merge_next_version(merge, err)) == 0) {
        rc = merge_next_column(merge, err);
        merge_release_if_due(merge);
    }
    return rc != 0 ? rc : merge_next_row(merge, err);
}

/* Skips a few dead rows, and adds their number to `rows`. Returns 1 if it stopped at a live row. */
static int pass_some(struct merge *merge, int *rows, struct error *err)
{
    int rc = 0;
    for (int i = 0; i < ROWS_PER_LOOK && merge->has_row && (rc = pass_if_dead(merge, err)) == 0; i++)
        ++*rows;
    merge_release(merge);
    return rc;
}

int dead_rows_skip(const struct family_scan *scan, bool from_start, struct error *err)
{
    struct merge *merge = scan->merge;
    struct buffer from = {0}; /* Where the walk began, or last left a known gap. */
    struct buffer to = {0};
    struct buffer beyond = {0};
    if (from_start)
        buffer_set(&from, first_bound(scan));
    else
        present_bound(scan, &from);
    int rc = seek_past_gap(scan, &from, !from_start, err);
    int rows = 0;
    int noted_rows = 0;
    int is_live = 0;
    while (rc >= 0 && !is_live && merge->has_row && rows < DEAD_ROWS_MAX &&
           (rc = is_live = pass_some(merge, &rows, err)) >= 0) {
        present_bound(scan, &to);
        buffer_set(&beyond, buffer_slice(&to));
        rc = buffer_check(&to, err);
        if (rc == 0 && merge->has_row)
            rc = seek_past_gap(scan, &beyond, !is_live, err);
        if (rc > 0) {
            note_gap(scan, &from, &to, rows - noted_rows);
            noted_rows = rows;
            buffer_set(&from, buffer_slice(&beyond));
        }
    }
    if (rc >= 0)
        note_gap(scan, &from, &to, rows - noted_rows);
    buffer_free(&from);
    buffer_free(&to);
    buffer_free(&beyond);
    return rc < 0 ? rc : rows;
}
