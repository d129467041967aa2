#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/model/naive_node.h"

/* What a node makes of one cell. */
struct verdict {
    bool kept;
    bool emptied;
    bool length;
    bool hidden;
};

struct naive_row {
    const struct reference_entry *entries;
    size_t count;
    struct arena *arena;
};

static bool sign_holds(const char *sign, int order)
{
    if (sign[0] == '!')
        return order != 0;
    return strchr(sign, order < 0 ? '<' : order > 0 ? '>' : '=');
}

static bool contains_in_any_case(struct slice text, struct slice word)
{
    for (size_t start = 0; start + word.len <= text.len; start++) {
        size_t same = 0;
        while (same < word.len && tolower(text.data[start + same]) == tolower(word.data[same]))
            same++;
        if (same == word.len)
            return true;
    }
    return false;
}

static bool test_holds(const struct naive_node *node, struct slice subject)
{
    const struct slice operand = node->strings[0];
    if (node->comparator == NAIVE_SUBSTRING)
        return sign_holds(node->sign, !contains_in_any_case(subject, operand));
    return sign_holds(
        node->sign,
        slice_compare(node->comparator == NAIVE_BINARY ? subject : slice_head(subject, operand.len),
                      operand));
}

static bool judge_key(struct naive_node *node, struct slice key, bool reversed)
{
    const bool left = !node->left || judge_key(node->left, key, reversed);
    const bool right = !node->right || judge_key(node->right, key, reversed);
    bool passed = node->kind == NAIVE_OR ? left || right : left && right;
    if (node->kind == NAIVE_PREFIX)
        passed = slice_starts_with(key, node->strings[0]);
    if (node->kind == NAIVE_STOP)
        passed = sign_holds(reversed ? ">=" : "<=", slice_compare(key, node->strings[0]));
    if (node->kind == NAIVE_ROW)
        passed = test_holds(node, key);
    if (node->kind == NAIVE_PAGE)
        passed = node->rows < node->numbers[0];
    node->ended |= node->kind == NAIVE_WHILE && !passed;
    node->kept_any = false;
    node->key_passed = passed && !node->ended;
    return node->key_passed;
}

static bool in_column_range(const struct naive_node *node, struct slice qualifier)
{
    return (node->strings[0].len == 0 ||
            sign_holds(node->flags[0] ? ">=" : ">", slice_compare(qualifier, node->strings[0]))) &&
           (node->strings[1].len == 0 ||
            sign_holds(node->flags[1] ? "<=" : "<", slice_compare(qualifier, node->strings[1])));
}

/* How many columns were shown before this cell's, or -1 if a newer version of its own was. */
static int64_t columns_before(const struct naive_row *row, const struct verdict *shown, size_t at)
{
    const struct cell *last = NULL;
    int64_t columns = 0;
    for (size_t i = 0; i < at; i++) {
        if (shown[i].kept) {
            columns += !last || cell_compare_column(last, &row->entries[i].cell) != 0;
            last = &row->entries[i].cell;
        }
    }
    return last && cell_compare_column(last, &row->entries[at].cell) == 0 ? -1 : columns;
}

static bool single_column_holds(const struct naive_node *node, const struct naive_row *row,
                                const struct verdict *shown)
{
    bool found = false;
    for (size_t i = 0; i < row->count; i++) {
        if (!shown[i].kept || !cell_has_column(&row->entries[i].cell, &node->column))
            continue;
        const bool passed = test_holds(node, row->entries[i].cell.value);
        if (passed || node->flags[1])
            return passed;
        found = true;
    }
    return !found && !node->flags[0];
}

static bool shares_timestamp(const struct naive_node *node, const struct naive_row *row,
                             const struct verdict *shown, const struct cell *cell)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct cell *other = &row->entries[i].cell;
        if (shown[i].kept && other->timestamp == cell->timestamp && cell_has_column(other, &node->column) &&
            test_holds(node, other->value))
            return true;
    }
    return false;
}

static bool leaf_keeps(const struct naive_node *node, const struct naive_row *row,
                       const struct verdict *shown, size_t at)
{
    const struct cell *cell = &row->entries[at].cell;
    switch (node->kind) {
    case NAIVE_FAMILY:
        return test_holds(node, cell->family);
    case NAIVE_QUALIFIER:
        return test_holds(node, cell->qualifier);
    case NAIVE_VALUE:
        return test_holds(node, cell->value);
    case NAIVE_COLUMN_PREFIX:
        return slice_starts_with(cell->qualifier, node->strings[0]);
    case NAIVE_COLUMN_PREFIXES:
        return slice_starts_with(cell->qualifier, node->strings[0]) ||
               slice_starts_with(cell->qualifier, node->strings[1]);
    case NAIVE_COLUMN_RANGE:
        return in_column_range(node, cell->qualifier);
    case NAIVE_FIRST_KEY:
        return columns_before(row, shown, at) == 0;
    case NAIVE_COLUMN_COUNT:
    case NAIVE_COLUMN_PAGE: {
        const int64_t place =
            columns_before(row, shown, at) - (node->kind == NAIVE_COLUMN_PAGE ? node->numbers[1] : 0);
        return place >= 0 && place < node->numbers[0];
    }
    case NAIVE_TIMESTAMPS:
        return cell->timestamp == node->numbers[0] || cell->timestamp == node->numbers[1];
    case NAIVE_COLUMN_VALUE:
        return cell_has_column(cell, &node->column) && test_holds(node, cell->value);
    case NAIVE_SINGLE:
    case NAIVE_SINGLE_EXCLUDE:
        return single_column_holds(node, row, shown);
    case NAIVE_DEPENDENT:
        return !(node->flags[0] && cell_has_column(cell, &node->column)) &&
               shares_timestamp(node, row, shown, cell);
    default:
        return true;
    }
}

static struct verdict either(struct verdict a, struct verdict b)
{
    if (!a.kept || (b.kept && a.hidden && !b.hidden))
        return b;
    if (!b.kept || a.hidden != b.hidden)
        return a;
    return (struct verdict){true, a.emptied || b.emptied, a.length || b.length, a.hidden};
}

static const struct verdict *judge_cells(struct naive_node *node, const struct naive_row *row,
                                         const struct verdict *shown)
{
    struct verdict *out = ARENA_NEW(row->arena, struct verdict, row->count);
    if (!node->key_passed)
        return out;
    const struct verdict *left = node->left ? judge_cells(node->left, row, shown) : shown;
    const struct verdict *right =
        node->right ? judge_cells(node->right, row, node->kind == NAIVE_AND ? left : shown) : left;
    size_t first_rejected = 0;
    while (first_rejected < row->count && left[first_rejected].kept == shown[first_rejected].kept)
        first_rejected++;
    node->ended |= node->kind == NAIVE_WHILE && first_rejected < row->count;

    for (size_t i = 0; i < row->count; i++) {
        out[i] = node->kind == NAIVE_OR ? either(left[i], right[i]) : right[i];
        if (node->kind == NAIVE_SKIP)
            out[i].kept &= first_rejected == row->count;
        if (node->kind == NAIVE_WHILE)
            out[i].kept &= i < first_rejected;
        out[i].kept = out[i].kept && leaf_keeps(node, row, shown, i);
        out[i].emptied |= node->kind == NAIVE_KEY_ONLY;
        out[i].length |= node->kind == NAIVE_KEY_ONLY && node->flags[0];
        out[i].hidden |=
            node->kind == NAIVE_SINGLE_EXCLUDE && cell_has_column(&row->entries[i].cell, &node->column);
        node->kept_any |= out[i].kept;
    }
    return out;
}

static void count_row(struct naive_node *node)
{
    if (node && node->kept_any) {
        node->rows++;
        count_row(node->left);
        count_row(node->right);
    }
}

static void restart(struct naive_node *node)
{
    if (node) {
        node->rows = 0;
        node->ended = false;
        restart(node->left);
        restart(node->right);
    }
}

static void filter_row(struct naive_node *root, const struct naive_row *row, const struct scan *scan,
                       struct buffer *out)
{
    struct verdict *all = ARENA_NEW(row->arena, struct verdict, row->count);
    for (size_t i = 0; i < row->count; i++)
        all[i].kept = true;
    if (root)
        judge_key(root, row->entries[0].row, scan->reversed);
    const struct verdict *verdicts = root ? judge_cells(root, row, all) : all;

    uint32_t versions = 0;
    for (size_t i = 0; i < row->count; i++) {
        struct cell cell = row->entries[i].cell;
        if (i > 0 && cell_compare_column(&row->entries[i - 1].cell, &cell) != 0)
            versions = 0;
        if (!verdicts[i].kept || verdicts[i].hidden || ++versions > MAX(scan->selection.versions, 1))
            continue;
        const uint32_t length = htobe32((uint32_t)cell.value.len);
        if (verdicts[i].emptied)
            cell.value = arena_copy(row->arena, slice_at(&length, verdicts[i].length ? sizeof length : 0));
        entries_add(out, row->entries[i].row, &cell);
    }
    if (out->len > 0)
        count_row(root);
}

/* ---- Our own terms ---- */

static void show_integer(const struct naive_filter *filter, struct cell *cell, struct arena *arena)
{
    if (!filter->has_integer || !cell_has_column(cell, &filter->integer) ||
        (cell->value.len != 4 && cell->value.len != 8))
        return;
    uint64_t bits = 0;
    slice_write((uint8_t *)&bits, cell->value);
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, (int64_t)be64toh(bits) >> (64 - 8 * cell->value.len));
    cell->value = arena_copy(arena, slice_of(text));
}

static bool read_number(struct slice text, struct arena *arena, long double *number)
{
    const char *start = arena_text(arena, text);
    char *end;
    *number = strtold(start, &end);
    return text.len > 0 && end == start + text.len && strspn(start, "0123456789+-.eE") == text.len;
}

static bool where_holds(const struct naive_filter *filter, const struct naive_where *where,
                        const struct reference *table, struct slice key, const struct selection *wanted,
                        struct arena *arena)
{
    const struct scan scan = {
        .range = {key, key_successor(key, arena)},
        .selection = {.columns = &where->column,
                      .column_count = 1,
                      .timed = wanted->timed,
                      .since = wanted->since,
                      .until = wanted->until},
    };
    struct buffer found = {0};
    reference_scan(table, &scan, &found);
    if (found.len == 0)
        return false;
    struct cell cell = ENTRIES(&found)[0].cell;
    buffer_free(&found);
    show_integer(filter, &cell, arena);

    long double value;
    long double operand;
    if (!strchr("<>", where->sign[0]) || !read_number(where->operand, arena, &operand))
        return sign_holds(where->sign, slice_compare(slice_chomp(cell.value), where->operand));
    return read_number(slice_chomp(cell.value), arena, &value) &&
           sign_holds(where->sign, (value > operand) - (value < operand));
}

static bool row_is_asked_for(const struct naive_filter *filter, const struct reference *table,
                             const struct scan_request *request, struct slice key, struct arena *arena)
{
    bool asked = request->key_count == 0;
    for (size_t i = 0; i < request->key_count; i++)
        asked |= slice_equal(request->keys[i], key);
    for (size_t i = 0; i < filter->where_count; i++)
        asked = asked && where_holds(filter, &filter->wheres[i], table, key, &request->scan.selection, arena);
    return asked;
}

int naive_filter_scan(const struct naive_filter *filter, const struct reference *table,
                      const struct scan_request *request, struct arena *arena, struct buffer *out)
{
    struct scan everything = request->scan;
    everything.selection.versions = ALL_VERSIONS;
    everything.selection.detail = DETAIL_VALUES;
    struct buffer all = {0};
    struct buffer kept = {0};
    const int rc = reference_scan(table, &everything, &all);
    for (size_t i = 0; i < ENTRY_COUNT(&all); i++)
        show_integer(filter, &ENTRIES(&all)[i].cell, arena);

    restart(filter->root);
    uint64_t rows = 0;
    for (size_t start = 0; start < ENTRY_COUNT(&all);) {
        const struct naive_row row = {&ENTRIES(&all)[start], entries_row_len(&all, start), arena};
        start += row.count;
        buffer_clear(&kept);
        if (row_is_asked_for(filter, table, request, row.entries[0].row, arena))
            filter_row(filter->root, &row, &request->scan, &kept);
        if (kept.len > 0 && ++rows > request->offset &&
            (!request->limited || rows - request->offset <= request->limit))
            buffer_add(out, buffer_slice(&kept));
    }
    buffer_free(&all);
    buffer_free(&kept);
    return rc;
}
