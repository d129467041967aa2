#include "engine/filter/steps.h"

#include <stdlib.h>

#include "engine/filter/tree.h"

/* What a node that judges whole rows has found in one. */
struct verdict {
    enum {
        VERDICT_OPEN,
        VERDICT_GATHERING, /* The current preview is gathering it. */
        VERDICT_SETTLED,   /* An earlier preview has settled it. */
    } state;
    bool found; /* The node has found its column or, for SKIP, a cell that is rejected. */
    bool passed;
    struct buffer timestamps; /* They are negated, so that they ascend. */
};

struct step {
    const struct filter *node;
    struct step *operands;
    struct step *next;
    bool reversed;

    /* These fields last for the whole scan. */
    bool ended;    /* A WHILE has rejected this row's key, or something in an earlier row. */
    uint64_t rows; /* Counts the rows that a PageFilter has let through. */

    /* These fields last for one row. */
    bool key_passed;
    bool kept_any;
    bool cut; /* A WHILE has rejected a cell of this row. */
    struct verdict verdict;
    uint64_t columns_seen;
    uint64_t last_column;
};

struct step *steps_new(const struct filter *filter, bool reversed, struct arena *arena)
{
    struct step *step = ARENA_NEW(arena, struct step, 1);
    if (!step)
        return NULL;
    *step = (struct step){.node = filter, .reversed = reversed};
    struct step **end = &step->operands;
    for (const struct filter *operand = filter->operands; operand; operand = operand->next) {
        if (KIND(operand->kind) & KINDS_OF_TERMS)
            continue;
        *end = steps_new(operand, reversed, arena);
        if (!*end)
            return NULL;
        end = &(*end)->next;
    }
    return step;
}

void steps_free(struct step *step)
{
    for (; step; step = step->next) {
        buffer_free(&step->verdict.timestamps);
        steps_free(step->operands);
    }
}

size_t steps_mark_arrays(const struct step *step)
{
    size_t most = 1;
    for (const struct step *operand = step->operands; operand; operand = operand->next) {
        const size_t arrays = steps_mark_arrays(operand);
        most = MAX(most, arrays);
    }
    const enum filter_kind kind = step->node->kind;
    return most + (kind == FILTER_OR ? 2 : kind == FILTER_SKIP || kind == FILTER_WHILE);
}

/* ---- Keys ---- */

static bool key_passes(struct step *step, struct slice key, struct matcher *matcher)
{
    /* Every operand sees the key, since each must begin the row, and a WHILE may end at it. */
    bool all = true;
    bool any = false;
    for (struct step *operand = step->operands; operand; operand = operand->next) {
        const bool passed = steps_judge_key(operand, key, matcher);
        all &= passed;
        any |= passed;
    }

    const struct filter *node = step->node;
    switch (node->kind) {
    case FILTER_OR:
        return any;
    case FILTER_WHILE:
        step->ended |= !all;
        return !step->ended;
    case FILTER_PREFIX:
        return slice_starts_with(key, node->strings[0]);
    case FILTER_INCLUSIVE_STOP:
        return step->reversed ? slice_compare(key, node->strings[0]) >= 0
                              : slice_compare(key, node->strings[0]) <= 0;
    case FILTER_ROW:
        return comparison_passes(&node->test, key, matcher);
    case FILTER_PAGE:
        return step->rows < node->limit;
    default:
        return all;
    }
}

bool steps_judge_key(struct step *step, struct slice key, struct matcher *matcher)
{
    step->ended |= step->cut;
    step->kept_any = false;
    if (step->verdict.state != VERDICT_SETTLED) {
        step->verdict.found = step->verdict.passed = false;
        step->verdict.timestamps.len = 0;
    }
    step->columns_seen = 0;
    step->key_passed = key_passes(step, key, matcher);
    return step->key_passed;
}

/* ---- Cells ---- */

static int prefix_order(const void *qualifier, const void *prefix)
{
    const struct slice *wanted = prefix;
    return slice_compare(slice_head(*(const struct slice *)qualifier, wanted->len), *wanted);
}

static bool holds_timestamp(const int64_t *ascending, size_t count, int64_t timestamp)
{
    return count > 0 && bsearch(&timestamp, ascending, count, sizeof timestamp, timestamp_order);
}

static bool cell_passes(const struct filter *node, const struct cell *cell, struct matcher *matcher)
{
    switch (node->kind) {
    case FILTER_FAMILY:
        return comparison_passes(&node->test, cell->family, matcher);
    case FILTER_QUALIFIER:
        return comparison_passes(&node->test, cell->qualifier, matcher);
    case FILTER_VALUE:
        return comparison_passes(&node->test, cell->value, matcher);
    case FILTER_COLUMN_PREFIX:
        return bsearch(&cell->qualifier, node->strings, node->count, sizeof(struct slice), prefix_order);
    case FILTER_COLUMN_RANGE:
        return key_range_holds(node->qualifiers, cell->qualifier);
    case FILTER_TIMESTAMPS:
        return holds_timestamp(node->timestamps, node->count, cell->timestamp);
    default:
        return cell_is_in_column(cell, &node->column) && comparison_passes(&node->test, cell->value, matcher);
    }
}

static void judge_each_cell(const struct step *step, const struct row_part *part, uint8_t *marks)
{
    for (size_t i = 0; i < part->count; i++)
        if (marks[i] && !cell_passes(step->node, &part->cells[i], part->matcher))
            marks[i] = 0;
}

/* Skips `offset` columns, and then keeps the first version of each of the next `limit` columns. */
static void judge_column_page(struct step *step, uint64_t offset, uint64_t limit, const struct row_part *part,
                              uint8_t *marks)
{
    for (size_t i = 0; i < part->count; i++) {
        if (!marks[i])
            continue;
        const bool again = step->last_column == part->columns[i];
        if (again || step->columns_seen < offset || step->columns_seen - offset >= limit)
            marks[i] = 0;
        step->last_column = part->columns[i];
        step->columns_seen += !again;
    }
}

/* Returns true if the verdict covers the whole row, now that this part has been added to it. */
static bool is_conclusive(struct verdict *verdict, const struct row_part *part)
{
    if (part->preview && verdict->state == VERDICT_OPEN)
        verdict->state = VERDICT_GATHERING;
    return verdict->state != VERDICT_GATHERING;
}

static bool judge_single_column(struct step *step, const struct row_part *part, uint8_t *marks)
{
    const struct filter *node = step->node;
    struct verdict *verdict = &step->verdict;
    for (size_t i = 0; i < part->count; i++) {
        if (!marks[i] || !cell_is_in_column(&part->cells[i], &node->column))
            continue;
        if (verdict->state != VERDICT_SETTLED && !verdict->passed && !(verdict->found && node->newest_only))
            verdict->passed = comparison_passes(&node->test, part->cells[i].value, part->matcher);
        verdict->found = true;
        if (node->drop_column)
            marks[i] |= MARK_HIDDEN;
    }
    if (verdict->found ? !verdict->passed : node->drop_if_missing)
        memset(marks, 0, part->count);
    return is_conclusive(verdict, part);
}

static bool judge_dependent_column(struct step *step, const struct row_part *part, uint8_t *marks)
{
    const struct filter *node = step->node;
    struct buffer *timestamps = &step->verdict.timestamps;
    for (size_t i = 0; i < part->count && step->verdict.state != VERDICT_SETTLED; i++) {
        const int64_t negated = -part->cells[i].timestamp;
        if (marks[i] && cell_passes(node, &part->cells[i], part->matcher))
            buffer_add(timestamps, slice_at(&negated, sizeof negated));
    }
    part->arena->failed |= timestamps->failed;
    for (size_t i = 0; i < part->count; i++) {
        const struct cell *cell = &part->cells[i];
        if ((node->drop_column && cell_is_in_column(cell, &node->column)) ||
            !holds_timestamp(BUFFER_ITEMS(timestamps, int64_t), BUFFER_COUNT(timestamps, int64_t),
                             -cell->timestamp))
            marks[i] = 0;
    }
    return is_conclusive(&step->verdict, part);
}

static void judge_key_only(const struct filter *node, const struct row_part *part, uint8_t *marks)
{
    for (size_t i = 0; i < part->count; i++)
        if (marks[i])
            marks[i] |= node->length_as_value ? MARK_LENGTH : MARK_EMPTIED;
}

/* Combines the flags that two branches of an OR give a cell. If only one branch hides the cell, the other's
 * flags apply. */
static uint8_t either_mark(uint8_t a, uint8_t b)
{
    if (a && b && (a & MARK_HIDDEN) != (b & MARK_HIDDEN))
        return a & MARK_HIDDEN ? b : a;
    return a | b;
}

static bool judge_or(const struct step *step, const struct row_part *part, uint8_t *marks)
{
    uint8_t *given = marks + part->count;
    uint8_t *branch = given + part->count;
    memcpy(given, marks, part->count);
    memset(marks, 0, part->count);
    bool conclusive = true;
    for (struct step *operand = step->operands; operand; operand = operand->next) {
        if (!operand->key_passed)
            continue;
        memcpy(branch, given, part->count);
        conclusive &= steps_judge_cells(operand, part, branch);
        for (size_t i = 0; i < part->count; i++)
            marks[i] = either_mark(marks[i], branch[i]);
    }
    return conclusive;
}

static bool judge_skip_or_while(struct step *step, const struct row_part *part, uint8_t *marks)
{
    uint8_t *judged = marks + part->count;
    memcpy(judged, marks, part->count);
    if (!steps_judge_cells(step->operands, part, judged))
        return false;
    size_t kept = 0;
    for (; kept < part->count && (judged[kept] || !marks[kept]); kept++)
        marks[kept] = judged[kept];
    if (step->node->kind == FILTER_WHILE) {
        step->cut = kept < part->count;
        memset(marks + kept, 0, part->count - kept);
        return true;
    }
    step->verdict.found |= kept < part->count;
    if (step->verdict.found)
        memset(marks, 0, part->count);
    return is_conclusive(&step->verdict, part);
}

static bool judge_by_kind(struct step *step, const struct row_part *part, uint8_t *marks)
{
    const struct filter *node = step->node;
    switch (node->kind) {
    case FILTER_AND:
        for (struct step *operand = step->operands; operand; operand = operand->next)
            if (!steps_judge_cells(operand, part, marks))
                return false;
        break;
    case FILTER_OR:
        return judge_or(step, part, marks);
    case FILTER_SKIP:
    case FILTER_WHILE:
        return judge_skip_or_while(step, part, marks);
    case FILTER_SINGLE_COLUMN_VALUE:
        return judge_single_column(step, part, marks);
    case FILTER_DEPENDENT_COLUMN:
        return judge_dependent_column(step, part, marks);
    case FILTER_FIRST_KEY:
        judge_column_page(step, 0, 1, part, marks);
        break;
    case FILTER_COLUMN_PAGE:
        judge_column_page(step, node->offset, node->limit, part, marks);
        break;
    case FILTER_KEY_ONLY:
        judge_key_only(node, part, marks);
        break;
    default:
        if (KIND(node->kind) & KINDS_TESTING_CELLS)
            judge_each_cell(step, part, marks);
    }
    return true;
}

bool steps_judge_cells(struct step *step, const struct row_part *part, uint8_t *marks)
{
    if (step->ended || step->cut) {
        memset(marks, 0, part->count);
        return true;
    }
    const bool conclusive = judge_by_kind(step, part, marks);
    for (size_t i = 0; i < part->count && !step->kept_any; i++)
        step->kept_any = marks[i] != 0;
    return conclusive;
}

/* ---- Previews ---- */

static void settle_verdicts(struct step *step, bool *any_settled, bool *any_open)
{
    step->cut = false;
    if (step->verdict.state == VERDICT_GATHERING) {
        step->verdict.state = VERDICT_SETTLED;
        *any_settled = true;
    }
    *any_open |= step->verdict.state == VERDICT_OPEN && (KIND(step->node->kind) & KINDS_JUDGING_ROWS);
    for (struct step *operand = step->operands; operand; operand = operand->next)
        settle_verdicts(operand, any_settled, any_open);
}

/* If a preview settles no verdict, the row does not reach the nodes whose verdicts are still open. */
bool steps_end_preview(struct step *step)
{
    bool any_settled = false;
    bool any_open = false;
    settle_verdicts(step, &any_settled, &any_open);
    return any_settled && any_open;
}

void steps_forget_previews(struct step *step)
{
    step->verdict.state = VERDICT_OPEN;
    for (struct step *operand = step->operands; operand; operand = operand->next)
        steps_forget_previews(operand);
}

/* ---- The scan ---- */

void steps_count_row(struct step *step)
{
    if (!step->kept_any)
        return;
    step->rows++;
    for (struct step *operand = step->operands; operand; operand = operand->next)
        steps_count_row(operand);
}

bool steps_finished(const struct step *step)
{
    if (step->ended || step->cut || (step->node->kind == FILTER_PAGE && step->rows >= step->node->limit))
        return true;
    bool all = true;
    bool any = false;
    for (const struct step *operand = step->operands; operand; operand = operand->next) {
        const bool finished = steps_finished(operand);
        all &= finished;
        any |= finished;
    }
    return step->node->kind == FILTER_OR ? all : any;
}
