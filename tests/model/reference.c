#include "tests/model/reference.h"

struct slice family_name(size_t index)
{
    return slice_at(&"abc"[index], 1);
}

void entries_add(struct buffer *entries, struct slice row, const struct cell *cell)
{
    const struct reference_entry entry = {row, *cell};
    buffer_add(entries, slice_at(&entry, sizeof entry));
}

size_t entries_row_len(const struct buffer *entries, size_t start)
{
    size_t end = start;
    while (end < ENTRY_COUNT(entries) && slice_equal(ENTRIES(entries)[end].row, ENTRIES(entries)[start].row))
        end++;
    return end - start;
}

static bool is_scratch(struct slice family)
{
    return slice_is(family, SCRATCH_FAMILY);
}

bool cell_has_column(const struct cell *cell, const struct column *column)
{
    if (column->scope == SCOPE_ROW)
        return !is_scratch(cell->family);
    return slice_equal(cell->family, column->family) &&
           (column->scope == SCOPE_FAMILY || slice_equal(cell->qualifier, column->qualifier));
}

void reference_copy(struct reference *to, const struct reference *from)
{
    struct buffer entries = to->entries;
    buffer_set(&entries, buffer_slice(&from->entries));
    *to = *from;
    to->entries = entries;
}

void reference_free(struct reference *table)
{
    buffer_free(&table->entries);
    table->exists = false;
}

const struct family_rules *reference_rules(const struct reference *table, struct slice family)
{
    static const struct family_rules scratch = {.versions = 1, .ttl_ms = NEVER};
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        if (table->families[i].versions > 0 && slice_equal(family, family_name(i)))
            return &table->families[i];
    return is_scratch(family) ? &scratch : NULL;
}

static bool knows(const struct reference *table, const struct column *column)
{
    return column->scope == SCOPE_ROW || reference_rules(table, column->family);
}

/* ---- Death ---- */

static bool same_column(const struct reference_entry *a, const struct reference_entry *b)
{
    return slice_equal(a->row, b->row) && cell_compare_column(&a->cell, &b->cell) == 0;
}

/* Removes what is dead now, and returns when the next version can die. */
static int64_t settle(struct reference *table)
{
    struct reference_entry *entries = ENTRIES(&table->entries);
    int64_t next = NEVER;
    size_t kept = 0;
    size_t newer = 0;
    for (size_t i = 0; i < ENTRY_COUNT(&table->entries); i++) {
        const struct family_rules *rules = reference_rules(table, entries[i].cell.family);
        if (kept == 0 || !same_column(&entries[kept - 1], &entries[i]))
            newer = 0;
        if (!rules || newer >= rules->versions)
            continue;
        const int64_t aged =
            newer < rules->min_versions ? NEVER : time_after(entries[i].cell.timestamp, rules->ttl_ms);
        const int64_t dies = MIN(aged, entries[i].cell.expires);
        if (dies <= table->now)
            continue;
        next = MIN(next, dies);
        entries[kept++] = entries[i];
        newer++;
    }
    table->entries.len = kept * sizeof *entries;
    return next;
}

/* One death at a time, since each changes which versions MIN_VERSIONS shields. */
void reference_advance(struct reference *table, int64_t now)
{
    for (int64_t next = settle(table); next <= now; next = settle(table))
        table->now = next;
    table->now = now;
}

void reference_alter(struct reference *table, size_t family, struct family_rules rules)
{
    table->families[family] = rules;
    settle(table);
}

/* ---- Rows. A change is made on a copy of its row, which is a table of its own. ---- */

static size_t row_start(const struct reference *table, struct slice key)
{
    size_t low = 0;
    for (size_t high = ENTRY_COUNT(&table->entries); low < high;) {
        const size_t middle = (low + high) / 2;
        if (slice_compare(ENTRIES(&table->entries)[middle].row, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t row_end(const struct reference *table, struct slice key)
{
    size_t end = row_start(table, key);
    while (end < ENTRY_COUNT(&table->entries) && slice_equal(ENTRIES(&table->entries)[end].row, key))
        end++;
    return end;
}

static void splice(struct buffer *entries, size_t start, size_t end, struct slice replacement)
{
    const size_t tail = entries->len - end * sizeof(struct reference_entry);
    if (!buffer_reserve(entries, replacement.len))
        return;
    uint8_t *place = entries->data + start * sizeof(struct reference_entry);
    memmove(place + replacement.len, entries->data + end * sizeof(struct reference_entry), tail);
    entries->len = (size_t)(slice_write(place, replacement) - entries->data) + tail;
}

static struct reference copy_row(const struct reference *table, struct slice key)
{
    struct reference row = *table;
    row.entries = (struct buffer){0};
    for (size_t i = row_start(table, key), end = row_end(table, key); i < end; i++)
        entries_add(&row.entries, key, &ENTRIES(&table->entries)[i].cell);
    return row;
}

static void replace_row(struct reference *table, struct slice key, struct reference *row)
{
    settle(row);
    splice(&table->entries, row_start(table, key), row_end(table, key), buffer_slice(&row->entries));
    reference_free(row);
}

static int version_order(const struct cell *a, const struct cell *b)
{
    const int order = cell_compare_column(a, b);
    return order != 0 ? order : (a->timestamp < b->timestamp) - (a->timestamp > b->timestamp);
}

static void put_in_row(struct reference *row, const struct reference_entry *entry)
{
    const struct reference_entry *entries = ENTRIES(&row->entries);
    size_t at = 0;
    while (at < ENTRY_COUNT(&row->entries) && version_order(&entries[at].cell, &entry->cell) < 0)
        at++;
    const bool replaces =
        at < ENTRY_COUNT(&row->entries) && version_order(&entries[at].cell, &entry->cell) == 0;
    splice(&row->entries, at, at + replaces, slice_at(entry, sizeof *entry));
}

void reference_put(struct reference *table, const struct reference_entry *entry)
{
    struct reference row = copy_row(table, entry->row);
    put_in_row(&row, entry);
    replace_row(table, entry->row, &row);
}

const struct cell *reference_newest(const struct reference *table, struct slice row,
                                    const struct column *column)
{
    const struct reference_entry *entries = ENTRIES(&table->entries);
    for (size_t i = row_start(table, row);
         i < ENTRY_COUNT(&table->entries) && slice_equal(entries[i].row, row); i++)
        if (cell_has_column(&entries[i].cell, column))
            return &entries[i].cell;
    return NULL;
}

/* ---- Mutations ---- */

static int64_t next_timestamp(const struct reference *table, const struct cell *newest)
{
    return newest ? MAX(table->now, newest->timestamp + 1) : table->now;
}

static int write_version(struct reference *row, struct slice key, const struct operation *operation,
                         struct outcome *outcome, struct arena *arena)
{
    const struct cell *newest = reference_newest(row, key, &operation->column);
    struct cell cell = {operation->column.family, operation->column.qualifier, operation->value, 0, NEVER};
    if (operation->kind == OPERATION_APPEND && newest) {
        uint8_t *joined = arena_alloc(arena, newest->value.len + cell.value.len);
        slice_write(slice_write(joined, newest->value), cell.value);
        cell.value = slice_at(joined, newest->value.len + cell.value.len);
    } else if (operation->kind == OPERATION_INCREMENT || operation->kind == OPERATION_ADD) {
        struct counter counter;
        struct error err;
        const int rc = counter_advance(operation, newest, &counter, &err);
        if (rc < 0)
            return rc;
        cell.value = arena_copy(arena, slice_at(counter.bytes, counter.len));
        outcome->counter = counter;
    }
    if (outcome->value)
        buffer_set(outcome->value, cell.value);

    const bool stamped = operation->has_timestamp && !operation->amend;
    cell.timestamp = outcome->timestamp = stamped ? operation->timestamp : next_timestamp(row, newest);
    if (operation->ttl_ms > 0)
        cell.expires = time_after(stamped ? cell.timestamp : row->now, operation->ttl_ms);
    else if (newest && operation->kind != OPERATION_PUT)
        cell.expires = newest->expires;
    if (operation->amend && operation->has_timestamp && newest && newest->timestamp == operation->timestamp) {
        const size_t at =
            (size_t)(CONTAINER_OF(newest, const struct reference_entry, cell) - ENTRIES(&row->entries));
        splice(&row->entries, at, at + 1, slice_of(""));
    }
    put_in_row(row, &(struct reference_entry){key, cell});
    return 0;
}

/* A deleted version is marked as long expired, and settle then removes it. */
static void change_versions(struct reference *row, const struct operation *operation)
{
    struct reference_entry *entries = ENTRIES(&row->entries);
    for (size_t i = 0; i < ENTRY_COUNT(&row->entries); i++) {
        struct cell *cell = &entries[i].cell;
        if (!cell_has_column(cell, &operation->column))
            continue;
        const bool newest = i == 0 || !same_column(&entries[i - 1], &entries[i]);
        if (operation->kind == OPERATION_SET_TTL)
            cell->expires = operation->ttl_ms > 0 ? time_after(row->now, operation->ttl_ms) : NEVER;
        else if (operation->kind == OPERATION_DELETE
                     ? !operation->has_timestamp || cell->timestamp <= operation->timestamp
                 : operation->has_timestamp ? cell->timestamp == operation->timestamp
                                            : newest)
            cell->expires = 0;
    }
}

int reference_mutate(struct reference *table, const struct mutation *mutation, struct outcome *outcomes,
                     struct arena *arena)
{
    const struct condition *condition = &mutation->condition;
    for (size_t i = 0; i < mutation->count; i++)
        if (!knows(table, &mutation->operations[i].column))
            return -EINVAL;
    struct error err;
    int rc = condition_check(condition, reference_newest(table, mutation->row, &condition->column), &err);
    struct reference row = copy_row(table, mutation->row);
    for (size_t i = 0; i < mutation->count && rc == 0; i++) {
        if (operation_writes(&mutation->operations[i]))
            rc = write_version(&row, mutation->row, &mutation->operations[i], &outcomes[i], arena);
        else
            change_versions(&row, &mutation->operations[i]);
        settle(&row);
    }
    if (rc == 0)
        replace_row(table, mutation->row, &row);
    reference_free(&row);
    return rc;
}

/* ---- Moves ---- */

/* Moves the column's versions, or the whole row with its scratch files, from `row` to `taken`. */
static void take_out(struct reference *row, const struct column *column, struct buffer *taken)
{
    for (size_t i = 0; i < ENTRY_COUNT(&row->entries); i++) {
        struct reference_entry *entry = &ENTRIES(&row->entries)[i];
        if (column->scope == SCOPE_ROW || cell_has_column(&entry->cell, column)) {
            entries_add(taken, entry->row, &entry->cell);
            entry->cell.expires = 0;
        }
    }
}

static void put_moved(struct reference *to, struct slice key, const struct column *column,
                      struct buffer *moved)
{
    struct reference row = copy_row(to, key);
    const struct cell *newest = reference_newest(&row, key, column);
    if (column->scope == SCOPE_COLUMN && (newest || is_scratch(ENTRIES(moved)[0].cell.family))) {
        ENTRIES(moved)[0].cell.timestamp = next_timestamp(to, newest);
        moved->len = sizeof(struct reference_entry);
    }
    for (size_t i = 0; i < ENTRY_COUNT(moved); i++) {
        struct reference_entry entry = {key, ENTRIES(moved)[i].cell};
        if (column->scope == SCOPE_COLUMN) {
            entry.cell.family = column->family;
            entry.cell.qualifier = column->qualifier;
        }
        put_in_row(&row, &entry);
    }
    replace_row(to, key, &row);
}

/* Whether one is too many, or too old, for the family that it comes to. */
static bool would_lose_a_version(const struct reference *to, const struct column *column,
                                 const struct buffer *moved)
{
    const struct reference_entry *entries = ENTRIES(moved);
    for (size_t i = 0, newer = 0; i < ENTRY_COUNT(moved); i++) {
        const struct cell *cell = &entries[i].cell;
        const struct family_rules *rules =
            reference_rules(to, column->scope == SCOPE_ROW ? cell->family : column->family);
        newer = i > 0 && same_column(&entries[i - 1], &entries[i]) ? newer + 1 : 0;
        if (!is_scratch(cell->family) &&
            (newer >= rules->versions ||
             (newer >= rules->min_versions && time_after(cell->timestamp, rules->ttl_ms) <= to->now)))
            return true;
    }
    return false;
}

int reference_move(struct reference *from, struct slice from_row, const struct column *from_column,
                   struct reference *to, struct slice to_row, const struct column *to_column,
                   bool keep_target)
{
    struct reference source = copy_row(from, from_row);
    struct buffer moved = {0};
    take_out(&source, from_column, &moved);
    const bool occupied = to_column->scope == SCOPE_ROW ? row_start(to, to_row) < row_end(to, to_row)
                                                        : reference_newest(to, to_row, to_column) != NULL;
    int rc = 0;
    if (moved.len == 0)
        rc = -ENOENT;
    else if (occupied && to_column->scope == SCOPE_ROW)
        rc = -ENOTEMPTY;
    else if (occupied && keep_target)
        rc = -EEXIST;
    else if (!occupied && would_lose_a_version(to, to_column, &moved))
        rc = -EINVAL;
    if (rc == 0) {
        replace_row(from, from_row, &source);
        put_moved(to, to_row, to_column, &moved);
    }
    reference_free(&source);
    buffer_free(&moved);
    return rc;
}

/* ---- Reading ---- */

static bool is_selected(const struct selection *selection, const struct cell *cell)
{
    bool named = is_scratch(cell->family) ? selection->scratch : selection->column_count == 0;
    for (size_t i = 0; i < selection->column_count; i++)
        named |= cell_has_column(cell, &selection->columns[i]);
    return named && key_range_holds(selection->qualifiers, cell->qualifier) &&
           (!selection->timed || (cell->timestamp >= selection->since && cell->timestamp < selection->until));
}

static void select_row(const struct reference_entry *entries, size_t count, const struct selection *selection,
                       struct buffer *out)
{
    uint32_t versions = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !same_column(&entries[i - 1], &entries[i]))
            versions = 0;
        if (!is_selected(selection, &entries[i].cell) || ++versions > MAX(selection->versions, 1))
            continue;
        entries_add(out, entries[i].row, &entries[i].cell);
        if (selection->detail == DETAIL_FIRST)
            return;
    }
}

int reference_scan(const struct reference *table, const struct scan *scan, struct buffer *out)
{
    for (size_t i = 0; i < scan->selection.column_count; i++)
        if (!knows(table, &scan->selection.columns[i]))
            return -EINVAL;
    const struct reference_entry *entries = ENTRIES(&table->entries);
    size_t low = row_start(table, scan->range.start);
    size_t high =
        scan->range.stop.len > 0 ? row_start(table, scan->range.stop) : ENTRY_COUNT(&table->entries);
    while (low < high) {
        const size_t start = scan->reversed ? row_start(table, entries[high - 1].row) : low;
        const size_t count = entries_row_len(&table->entries, start);
        select_row(&entries[start], count, &scan->selection, out);
        if (scan->reversed)
            high -= count;
        else
            low += count;
    }
    return 0;
}
