#include "engine/filter/evaluator.h"

#include <endian.h>
#include <stdlib.h>

#include "engine/base/text/number.h"
#include "engine/filter/state.h"
#include "engine/filter/tree.h"

struct where_test {
    struct column column;
    struct comparison test;
    bool selected; /* If this is false, the column is read only for the test. */
    bool met;      /* The column has been found in the row that is being previewed. */
    bool passed;   /* The column's value has passed the test. */
    int failure;   /* The matcher's error code for the column's value, or 0. */
};

struct evaluator {
    struct arena arena;
    const struct selection *wanted;
    unsigned kinds;
    struct where_test *tests;
    size_t test_count;
    struct column *integers;
    size_t integer_count;
    struct filter_state *state;
    size_t flag_arrays;
    bool reads_one_column; /* The scan reads only one column, so no cell's name needs checking. */
    bool reads_unselected;
    bool reads_old_versions;
    bool judges_cells; /* If this is false, a row passes unchanged or not at all. */

    bool finished;
    bool in_row; /* The next row is a later part of a wide row. */
    bool key_judged;
    bool key_passed;
    bool returned;     /* Some cells of the current row have been returned. */
    bool where_passed; /* The current row has passed the `where` tests in a preview. */

    /* The number of the current column. Filters remember it between parts of a row, and so copy no names. */
    uint64_t column;
    struct buffer last_family;
    struct buffer last_qualifier;
    uint64_t returned_column;
    uint64_t returned_versions; /* Counts the returned versions of `returned_column`. */

    struct matcher where_matcher;
    struct slice where_failed_at; /* The key of the row at which `where_matcher` failed. */
    struct matcher matcher;
    struct buffer work; /* Holds a column number for each cell, followed by the arrays of flags. */
    struct buffer digits;
};

static void gather_terms(struct evaluator *evaluator, const struct filter *filter)
{
    size_t count = 0;
    for (const struct filter *term = filter->operands; term; term = term->next)
        count++;
    evaluator->tests = ARENA_NEW(&evaluator->arena, struct where_test, count);
    evaluator->integers = ARENA_NEW(&evaluator->arena, struct column, count);
    if (evaluator->arena.failed)
        return;
    for (const struct filter *term = filter->operands; term; term = term->next) {
        if (term->kind == FILTER_INTEGER)
            evaluator->integers[evaluator->integer_count++] = term->column;
        if (term->kind == FILTER_WHERE) {
            const bool selected = selection_has_column(evaluator->wanted, &term->column);
            evaluator->tests[evaluator->test_count++] =
                (struct where_test){term->column, term->test, .selected = selected};
            evaluator->reads_unselected |= !selected;
        }
    }
}

int evaluator_new(const struct scan *scan, const struct cell_plan *plan, struct evaluator **out,
                  struct error *err)
{
    struct evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator)
        return error_no_memory(err);
    evaluator->wanted = &scan->selection;
    evaluator->kinds = filter_kinds(scan->filter);
    gather_terms(evaluator, scan->filter);
    evaluator->state = filter_state_new(scan->filter, scan->reversed, &evaluator->arena);
    if (!evaluator->state || evaluator->arena.failed) {
        evaluator_free(evaluator);
        return error_no_memory(err);
    }
    const struct selection *read = &plan->selection;
    evaluator->flag_arrays = filter_state_flag_arrays(evaluator->state);
    evaluator->reads_one_column = selection_is_one_column(read);
    evaluator->reads_old_versions = read->versions > 1;
    evaluator->judges_cells =
        evaluator->reads_unselected || !kinds_within(evaluator->kinds, KIND(FILTER_AND) | KINDS_OF_TERMS);
    evaluator->finished = plan->reads_nothing || filter_state_finished(evaluator->state);
    *out = evaluator;
    return 0;
}

void evaluator_free(struct evaluator *evaluator)
{
    if (!evaluator)
        return;
    filter_state_free(evaluator->state);
    arena_free(&evaluator->arena);
    matcher_free(&evaluator->where_matcher);
    matcher_free(&evaluator->matcher);
    buffer_free(&evaluator->last_family);
    buffer_free(&evaluator->last_qualifier);
    buffer_free(&evaluator->work);
    buffer_free(&evaluator->digits);
    free(evaluator);
}

bool evaluator_needs_previews(const struct evaluator *evaluator)
{
    return evaluator->kinds & (KIND(FILTER_WHERE) | KINDS_JUDGING_ROWS);
}

bool evaluator_finished(const struct evaluator *evaluator)
{
    return evaluator->finished;
}

/* ---- Our own terms ---- */

static bool holds_integer(const struct evaluator *evaluator, const struct cell *cell)
{
    if (!cell->value.data || (cell->value.len != sizeof(int32_t) && cell->value.len != sizeof(int64_t)))
        return false;
    for (size_t i = 0; i < evaluator->integer_count; i++)
        if (cell_is_in_column(cell, &evaluator->integers[i]))
            return true;
    return false;
}

static struct slice integer_text(struct evaluator *evaluator, struct slice bytes, struct arena *arena)
{
    evaluator->digits.len = 0;
    format_int64(&evaluator->digits, decode_big_endian(bytes));
    arena->failed |= evaluator->digits.failed;
    return arena_copy(arena, buffer_slice(&evaluator->digits));
}

static struct row show_integers(struct evaluator *evaluator, struct row row, struct arena *arena)
{
    struct cell *cells = arena_alloc(arena, row.count * sizeof *cells);
    if (!cells)
        return row;
    for (size_t i = 0; i < row.count; i++) {
        cells[i] = row.cells[i];
        if (holds_integer(evaluator, &cells[i]))
            cells[i].value = integer_text(evaluator, cells[i].value, arena);
    }
    row.cells = cells;
    return row;
}

/* Returns the index of the column's newest version, or the number of cells if the row lacks it. */
static inline size_t find_cell(const struct row *row, const struct column *column)
{
    size_t at = 0;
    while (at < row->count && !cell_is_in_column(&row->cells[at], column))
        at++;
    return at;
}

/* Applies one `where` test to many rows. The loop does not branch on the outcome, because the processor could
 * not predict such a branch. */
static size_t apply_where(struct evaluator *evaluator, struct where_test where, const struct row *rows,
                          size_t count, struct row *out)
{
    const bool look_up = !evaluator->reads_one_column;
    struct matcher *matcher = &evaluator->where_matcher;
    /* An error from an earlier test belongs to a row after `rows`, so an error in this test comes first. */
    const int earlier_failure = matcher->failure;
    struct row *to = out;
    matcher->failure = 0;
    for (const struct row *row = rows; row < rows + count; row++) {
        const size_t at = look_up ? find_cell(row, &where.column) : 0;
        if (at == row->count)
            continue;
        const bool passed = comparison_passes(&where.test, slice_chomp(row->cells[at].value), matcher);
        if (matcher->failure != 0) {
            evaluator->where_failed_at = row->key;
            return (size_t)(to - out);
        }
        *to = *row;
        to += passed;
    }
    matcher->failure = earlier_failure;
    return (size_t)(to - out);
}

static bool is_selected(const struct evaluator *evaluator, const struct cell *cell)
{
    for (size_t i = 0; i < evaluator->test_count; i++)
        if (!evaluator->tests[i].selected && cell_is_in_column(cell, &evaluator->tests[i].column))
            return false;
    return key_range_holds(evaluator->wanted->qualifiers, cell->qualifier);
}

/* ---- HBase's filters ---- */

static void number_columns(struct evaluator *evaluator, const struct row *part, uint64_t *columns)
{
    struct column last = {buffer_slice(&evaluator->last_family), buffer_slice(&evaluator->last_qualifier),
                          SCOPE_COLUMN};
    for (size_t i = 0; i < part->count; i++) {
        const struct cell *cell = &part->cells[i];
        if (!evaluator->reads_old_versions || !cell_is_in_column(cell, &last))
            evaluator->column++;
        columns[i] = evaluator->column;
        last = (struct column){cell->family, cell->qualifier, SCOPE_COLUMN};
    }
    evaluator->last_family.len = 0;
    if (part->partial) {
        buffer_set(&evaluator->last_family, last.family);
        buffer_set(&evaluator->last_qualifier, last.qualifier);
    }
}

/* Clears the flags of the cells that are hidden or exceed the wanted number of versions, and counts the
 * others. */
static size_t count_returned_cells(struct evaluator *evaluator, const struct row_part *part, uint8_t *flags,
                                   bool *untouched)
{
    const uint64_t versions = MAX(evaluator->wanted->versions, 1);
    size_t kept = 0;
    *untouched = true;
    for (size_t i = 0; i < part->count; i++) {
        if (flags[i] & CELL_HIDDEN)
            flags[i] = 0;
        if (flags[i] && evaluator->reads_old_versions) {
            if (evaluator->returned_column != part->columns[i])
                evaluator->returned_versions = 0;
            evaluator->returned_column = part->columns[i];
            if (++evaluator->returned_versions > versions)
                flags[i] = 0;
        }
        kept += flags[i] != 0;
        *untouched &= flags[i] == CELL_KEPT;
    }
    return kept;
}

static const struct cell *copy_kept_cells(const struct row_part *part, const uint8_t *flags, size_t kept,
                                          struct arena *arena)
{
    struct cell *cells = arena_alloc(arena, kept * sizeof *cells);
    struct cell *to = cells;
    for (size_t i = 0; i < part->count && cells; i++) {
        if (!flags[i])
            continue;
        *to = part->cells[i];
        if (flags[i] & CELL_LENGTH) {
            const uint32_t length = htobe32((uint32_t)to->value.len);
            to->value = arena_copy(arena, slice_at(&length, sizeof length));
        } else if (flags[i] & CELL_EMPTIED) {
            to->value = slice_of("");
        }
        to++;
    }
    return cells;
}

/* Applies HBase's filters to one part of a row. Returns the cells' flags, or NULL if no cell is left. */
static uint8_t *judge_cells(struct evaluator *evaluator, const struct row *row, struct row_part *part)
{
    if (!evaluator->in_row) {
        evaluator->key_judged = evaluator->key_passed = evaluator->returned = false;
        evaluator->last_family.len = 0;
    }
    evaluator->in_row = row->partial;
    uint64_t *columns =
        (void *)buffer_reserve(&evaluator->work, row->count * (sizeof *columns + evaluator->flag_arrays));
    if (!columns) {
        part->arena->failed = true;
        return NULL;
    }
    uint8_t *flags = (uint8_t *)(columns + row->count);
    bool any = !evaluator->reads_unselected;
    for (size_t i = 0; i < row->count; i++) {
        flags[i] = !evaluator->reads_unselected || is_selected(evaluator, &row->cells[i]) ? CELL_KEPT : 0;
        any |= flags[i] != 0;
    }
    if (any && !evaluator->key_judged) {
        evaluator->key_judged = true;
        evaluator->key_passed = filter_state_judge_key(evaluator->state, row->key, &evaluator->matcher);
    }
    if (!evaluator->key_passed || row->count == 0)
        return NULL;

    number_columns(evaluator, row, columns);
    part->arena->failed |= evaluator->last_family.failed || evaluator->last_qualifier.failed;
    part->cells = row->cells;
    part->columns = columns;
    part->count = row->count;
    part->matcher = &evaluator->matcher;
    filter_state_judge_cells(evaluator->state, part, flags);
    return flags;
}

/* Filters a row or a part of one, and returns true if the caller should get it. */
static bool judge_row(struct evaluator *evaluator, struct row *row, struct arena *arena)
{
    struct row_part part = {.arena = arena};
    uint8_t *flags = judge_cells(evaluator, row, &part);
    bool untouched = true;
    row->count = flags ? count_returned_cells(evaluator, &part, flags, &untouched) : 0;
    if (!untouched && row->count > 0)
        row->cells = copy_kept_cells(&part, flags, row->count, arena);
    evaluator->returned |= row->count > 0;
    if (!row->partial && (evaluator->kinds & (KIND(FILTER_PAGE) | KIND(FILTER_WHILE)))) {
        if (evaluator->returned)
            filter_state_count_row(evaluator->state);
        evaluator->finished = filter_state_finished(evaluator->state);
    }
    return row->count > 0 || (evaluator->returned && !row->partial);
}

static int judge_rows(struct evaluator *evaluator, const struct row *rows, size_t *count, struct row *out,
                      struct arena *arena, struct error *err)
{
    const size_t given = *count;
    *count = 0;
    for (size_t i = 0; i < given && !evaluator->finished; i++) {
        struct row *row = &out[*count];
        *row = rows[i];
        const bool passed = !evaluator->judges_cells || judge_row(evaluator, row, arena);
        if (arena->failed)
            return error_no_memory(err);
        if (evaluator->matcher.failure != 0)
            return matcher_explain(&evaluator->matcher, "row", row->key, err);
        *count += passed;
    }
    return 0;
}

int evaluator_apply(struct evaluator *evaluator, const struct row *rows, size_t *count, struct row *out,
                    struct arena *arena, struct error *err)
{
    if (evaluator->finished)
        *count = 0;
    const bool ends_previewed_row = evaluator->where_passed && *count > 0 && !rows->partial;
    if (evaluator->integer_count > 0) {
        for (size_t i = 0; i < *count; i++)
            out[i] = show_integers(evaluator, rows[i], arena);
        rows = out;
    }
    for (size_t i = 0; i < evaluator->test_count && !evaluator->where_passed; i++) {
        *count = apply_where(evaluator, evaluator->tests[i], rows, *count, out);
        rows = out;
    }
    const bool done = rows == out && !evaluator->judges_cells && !arena->failed;
    const int rc = done ? 0 : judge_rows(evaluator, rows, count, out, arena, err);
    if (ends_previewed_row) {
        evaluator->where_passed = false;
        filter_state_forget_previews(evaluator->state);
    }
    if (rc == 0 && evaluator->where_matcher.failure != 0 && !evaluator->finished)
        return matcher_explain(&evaluator->where_matcher, "row", evaluator->where_failed_at, err);
    return rc < 0 ? rc : arena_check(arena, err);
}

/* ---- Previews: one for the `where` tests, then as many as HBase's filters need ---- */

static enum preview preview_where(struct evaluator *evaluator, const struct row *part)
{
    bool all_passed = true;
    for (struct where_test *where = evaluator->tests; where < evaluator->tests + evaluator->test_count;
         where++) {
        const size_t at = where->met ? part->count : find_cell(part, &where->column);
        if (at < part->count) {
            where->met = true;
            where->passed =
                comparison_passes(&where->test, slice_chomp(part->cells[at].value), &evaluator->matcher);
            where->failure = evaluator->matcher.failure;
            evaluator->matcher.failure = 0;
        }
        /* A test's error fails the scan only if all earlier tests passed, as in evaluator_apply. */
        if (!part->partial && all_passed && where->met && where->failure != 0) {
            evaluator->matcher.failure = where->failure;
            return PREVIEW_NONE;
        }
        all_passed &= where->met && where->passed;
        where->met &= part->partial;
    }
    if (part->partial)
        return PREVIEW_GOES_ON;
    evaluator->where_passed = all_passed;
    if (!all_passed)
        return PREVIEW_NONE;
    return evaluator->kinds & KINDS_JUDGING_ROWS ? PREVIEW_GOES_ON : PREVIEW_DONE;
}

int evaluator_preview(struct evaluator *evaluator, const struct row *part, struct arena *arena,
                      enum preview *next, struct error *err)
{
    const struct row row = evaluator->integer_count > 0 ? show_integers(evaluator, *part, arena) : *part;
    evaluator->where_passed |= evaluator->test_count == 0;
    if (evaluator->where_passed) {
        judge_cells(evaluator, &row, &(struct row_part){.arena = arena, .preview = true});
        const bool more =
            row.partial || (evaluator->key_judged && filter_state_end_preview(evaluator->state));
        *next = more ? PREVIEW_GOES_ON : PREVIEW_DONE;
    } else {
        *next = preview_where(evaluator, &row);
    }
    if (evaluator->matcher.failure != 0)
        return matcher_explain(&evaluator->matcher, "row", row.key, err);
    return arena_check(arena, err);
}
