#include "tests/format/reading.h"

#include "tests/support/scratch_store.h"

#include "tests/support/call.h"

struct reading {
    struct store *store;
    const struct sample *sample;
    const char *table;
    struct leeway leeway;
    size_t first; /* the table's versions */
    size_t end;
    bool *seen;
    struct call call;
};

static void see(struct reading *reading, const struct rows *rows)
{
    for (const struct row *row = rows->rows; row < rows->rows + rows->count; row++) {
        for (size_t i = 0; i < row->count; i++) {
            const struct sample *sample = reading->sample;
            bool *seen =
                &reading
                     ->seen[sample_find(sample, reading->table, row->key, &row->cells[i]) - sample->versions];
            assert_false(*seen);
            *seen = true;
        }
    }
}

static bool allows(const struct reading *reading, version_test *test, size_t at)
{
    return test && test(reading->leeway.context, &reading->sample->versions[at]);
}

/* Judges a read of these versions. Returns whether it had failed. */
static bool judge(struct reading *reading, int rc, size_t first, size_t end)
{
    bool may_fail = false;
    for (size_t i = first; i < end; i++) {
        const struct sample_version *version = &reading->sample->versions[i];
        const bool is_right = reading->seen[i] == version->live || (rc < 0 && !reading->seen[i]);
        if (!is_right && !allows(reading, reading->leeway.may_differ, i))
            fail_msg("%s %s %s at %lld %s", version->table, version->row, version->column,
                     (long long)version->timestamp, version->live ? "is absent" : "is back");
        may_fail = may_fail || (rc == -EBADMSG && allows(reading, reading->leeway.may_fail, i));
        reading->seen[i] = false;
    }
    if (rc < 0 && !may_fail)
        fail_msg("%s %s: %s", reading->table, reading->sample->versions[first].row,
                 reading->call.error.message);
    return rc < 0;
}

static bool scan(struct reading *reading, bool reversed)
{
    const struct scan all = {.reversed = reversed, .selection = {.scratch = true, .versions = ALL_VERSIONS}};
    struct cursor *cursor = NULL;
    struct rows batch;
    int rc = store_scan(reading->store, reading->table, &all, &cursor, &reading->call);
    while (rc >= 0 && (rc = cursor_next(cursor, &batch, &reading->call)) > 0)
        see(reading, &batch);
    cursor_close(cursor);
    return judge(reading, rc, reading->first, reading->end);
}

/* A lookup asks the bloom filters, which a scan does not. */
static bool look_up(struct reading *reading, size_t first, size_t end)
{
    const struct sample_version *version = &reading->sample->versions[first];
    const struct slice key = slice_of(version->row);
    const struct column column = column_parse(slice_of(version->column));
    const struct selection selection = {.columns = &column, .column_count = 1, .versions = ALL_VERSIONS};
    struct arena arena = {0};
    struct rows rows;
    const int rc =
        store_get(reading->store, reading->table, &key, 1, &selection, &arena, &rows, &reading->call);
    if (rc == 0)
        see(reading, &rows);
    arena_free(&arena);
    return judge(reading, rc, first, end);
}

size_t assert_reads_as_sample(struct store *store, const struct sample *sample, const char *table,
                              struct leeway leeway)
{
    const struct sample_version *versions = sample->versions;
    struct reading reading = {
        store, sample, table, leeway, .seen = calloc(sample->count, sizeof(bool)), .call = {ALLOWED}};
    while (strcmp(versions[reading.first].table, table) != 0)
        reading.first++;
    for (reading.end = reading.first;
         reading.end < sample->count && strcmp(versions[reading.end].table, table) == 0;)
        reading.end++;

    size_t failures = (size_t)scan(&reading, false) + scan(&reading, true);
    for (size_t first = reading.first, end = first; first < reading.end; first = end) {
        while (end < reading.end && strcmp(versions[end].row, versions[first].row) == 0 &&
               strcmp(versions[end].column, versions[first].column) == 0)
            end++;
        failures += look_up(&reading, first, end);
    }
    free(reading.seen);
    return failures;
}
