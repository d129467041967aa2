#include "engine/lsm/read/select_cells.h"

#include <stdlib.h>

int selection_check_families(const struct selection *selection, const struct table *table, struct error *err)
{
    int rc = 0;
    struct family *family;
    for (size_t i = 0; rc == 0 && i < selection->column_count; i++)
        if (selection->columns[i].scope != SCOPE_ROW)
            rc = table_need_family(table, selection->columns[i].family, &family, err);
    return rc;
}

static bool names_column_of(const struct column *column, const struct family *family)
{
    return column->scope == SCOPE_COLUMN && slice_equal(column->family, family->schema->name);
}

static void sort_qualifiers(struct gather *gather, struct arena *arena)
{
    struct slice *qualifiers = ARENA_NEW(arena, struct slice, gather->qualifier_count);
    size_t count = 0;
    for (size_t i = 0; qualifiers && i < gather->selection->column_count; i++)
        if (names_column_of(&gather->selection->columns[i], gather->family))
            qualifiers[count++] = gather->selection->columns[i].qualifier;
    if (count == 0)
        return;
    qsort(qualifiers, count, sizeof *qualifiers, slice_order);
    gather->qualifiers = qualifiers;
    gather->qualifier_count = 1;
    for (size_t i = 1; i < count; i++)
        if (!slice_equal(qualifiers[i], qualifiers[gather->qualifier_count - 1]))
            qualifiers[gather->qualifier_count++] = qualifiers[i];
}

bool gather_init(struct gather *gather, const struct selection *selection, const struct family *family,
                 struct arena *arena)
{
    *gather = (struct gather){.selection = selection, .family = family};
    const bool is_scratch = family_is_scratch(family);
    bool whole = is_scratch ? selection->scratch : selection->column_count == 0;
    for (size_t i = 0; !whole && i < selection->column_count; i++) {
        const struct column *column = &selection->columns[i];
        if (names_column_of(column, family)) {
            gather->qualifiers = &column->qualifier;
            gather->qualifier_count++;
        } else {
            whole =
                column->scope == SCOPE_ROW ? !is_scratch : slice_equal(column->family, family->schema->name);
        }
    }
    if (whole)
        *gather = (struct gather){.selection = selection, .family = family};
    else if (gather->qualifier_count > 1)
        sort_qualifiers(gather, arena);
    gather->is_plain = selection->versions <= 1 && !selection->timed &&
                       selection->qualifiers.start.len == 0 && selection->qualifiers.stop.len == 0;
    return !arena->failed && (whole || gather->qualifier_count > 0);
}

/* Moves to the next column that may be wanted, and says how many of its versions are. Returns 1, or 0 if the
 * row has no more. */
static int next_column(struct gather *gather, struct merge *merge, struct error *err)
{
    const struct selection *selection = gather->selection;
    bool wanted = true;
    int rc;
    if (!gather->qualifiers) {
        rc = gather->started ? merge_next_column(merge, err)
                             : merge_seek_column(merge, selection->qualifiers.start, err);
    } else if (gather->next_qualifier < gather->qualifier_count) {
        const struct slice qualifier = gather->qualifiers[gather->next_qualifier++];
        rc = merge_seek_column(merge, qualifier, err);
        wanted = rc == 0 && merge->has_column && slice_equal(merge->qualifier, qualifier) &&
                 slice_compare(qualifier, selection->qualifiers.start) >= 0;
    } else {
        return 0;
    }
    gather->started = true;
    if (rc < 0 || !merge->has_column)
        return rc;
    gather->versions_left = wanted ? MAX(selection->versions, 1) : 0;
    return selection->qualifiers.stop.len == 0 ||
           slice_compare(merge->qualifier, selection->qualifiers.stop) < 0;
}

static int add_cell(const struct gather *gather, const struct merge *merge, struct basket *basket,
                    struct error *err)
{
    const struct version *version = &merge->version;
    struct cell *cell = &basket->cells[basket->count++];
    *cell = (struct cell){gather->family->schema->name, merge->qualifier, version->value, version->timestamp,
                          version->expires};
    basket->valid_until = MIN(basket->valid_until, merge->ends_at);
    if (gather->selection->detail != DETAIL_VALUES)
        cell->value.data = NULL;
    else
        basket->bytes += version->value.len;

    if (basket->copy) {
        *cell = cell_copy(cell, basket->arena);
        if (basket->arena->failed)
            return error_no_memory(err);
    }
    if (version_is_large(version) && gather->selection->detail == DETAIL_VALUES)
        return merge_value(merge, basket->arena, &cell->value, err);
    return 0;
}

void gather_restart(struct gather *gather)
{
    gather->started = false;
    gather->next_qualifier = 0;
    gather->versions_left = 0;
}

static int end_row(struct gather *gather)
{
    gather_restart(gather);
    return 1;
}

/* Whether the column is wanted, of those that come in order. `*next` walks through the gather's qualifiers.
 */
static bool wants_column(const struct gather *gather, struct slice qualifier, size_t *next)
{
    int order = 0;
    while (gather->qualifiers && *next < gather->qualifier_count &&
           (order = slice_compare(gather->qualifiers[*next], qualifier)) <= 0) {
        ++*next;
        if (order == 0)
            return true;
    }
    return !gather->qualifiers;
}

/* Most rows of a scan lie in a single block and hold only versions that no rule can hide. Such a row is
 * copied straight from the block, which is several times faster. Returns false, with nothing added, for any
 * other. */
static bool gather_plain_row(const struct gather *gather, const struct merge *merge, struct basket *basket)
{
    const struct source *source = merge_sole_source(merge);
    struct entry_reader entries;
    const struct block *block = source ? source_whole_row(source, &entries) : NULL;
    if (!block)
        return false;
    const struct family_schema *family = gather->family->schema;
    const enum detail detail = gather->selection->detail;
    const int64_t shift = source->file->facts.shift;
    struct cell *const first = &basket->cells[basket->count];
    struct cell *cell = first;
    size_t next_qualifier = 0;
    size_t bytes = 0;
    int64_t oldest = NEVER;
    while (reader_left(&entries.in) > 0) {
        struct entry entry;
        block_read_entry(block, &entries, &entry);
        if (entry.kind != ENTRY_VERSION || entry.version.expires != NEVER ||
            cell == basket->cells + basket->capacity)
            return false;
        if (!wants_column(gather, entry.qualifier, &next_qualifier) ||
            (cell > first && slice_equal(entry.qualifier, cell[-1].qualifier)))
            continue;
        *cell++ = (struct cell){family->name, entry.qualifier, entry.version.value,
                                timestamp_shifted(entry.version.timestamp, shift), NEVER};
        bytes += entry.version.value.len;
        oldest = MIN(oldest, cell[-1].timestamp);
        if (detail == DETAIL_FIRST || (gather->qualifiers && next_qualifier == gather->qualifier_count))
            break;
    }
    const int64_t valid_until = time_after(oldest, family->ttl_ms);
    if (entries.in.overrun || valid_until <= merge->family_now)
        return false;
    basket->count += (size_t)(cell - first);
    basket->bytes += bytes;
    basket->valid_until = MIN(basket->valid_until, valid_until);
    return true;
}

int gather_row(struct gather *gather, struct merge *merge, struct basket *basket, struct error *err)
{
    const struct selection *selection = gather->selection;
    if (gather->is_plain && !gather->started && !basket->copy && gather_plain_row(gather, merge, basket))
        return 1;
    for (;;) {
        if (gather->versions_left == 0) {
            const int more = next_column(gather, merge, err);
            if (more <= 0)
                return more < 0 ? more : end_row(gather);
        }
        if (basket->count == basket->capacity || MAX(basket->bytes, merge->held_bytes) >= basket->byte_limit)
            return 0;
        if (gather->versions_left == 0)
            continue;

        int rc = merge_next_version(merge, err);
        if (rc < 0)
            return rc;
        if (rc == 0 || (selection->timed && merge->version.timestamp < selection->since)) {
            gather->versions_left = 0;
        } else if (!selection->timed || merge->version.timestamp < selection->until) {
            gather->versions_left--;
            rc = add_cell(gather, merge, basket, err);
            if (rc < 0 || selection->detail == DETAIL_FIRST)
                return rc < 0 ? rc : end_row(gather);
        }
    }
}
