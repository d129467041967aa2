/* Every output loads back, whatever bytes the table holds. Tables are compared as the store gives them. */
#include "engine/base/text/text_line.h"
#include "tests/support/random.h"
#include "tests/support/transfer_fixture.h"

#define SEEDS 60
#define SOURCE "default:source"
#define COPY "default:copy"
#define FAMILIES "cf =x"
#define FAR_FUTURE_MS 9000000000000

struct format {
    const char *output;
    const char *import;
    bool versions;
    bool empty_values;
    bool final_newlines;
};

static const struct format formats[] = {
    {"cells.tsv", "f.tsv", true, true, true},
    {"cells.tsv", "format=cells/f", true, true, true},
    {"rows.jsonl", "f.jsonl", false, true, false},
    {"verbatim/rows.jsonl", "f.jsonl", false, true, true},
    {"rows.csv", "encoding=binary/f.csv", false, true, false},
    {"verbatim/rows.csv", "verbatim/encoding=binary/f.csv", false, true, true},
    {"rows.tsv", "f.tsv", false, false, false},
    {"verbatim/rows.tsv", "f.tsv", false, false, true},
};

/* Any bytes, but mostly those that mean something to a format. */
static struct slice random_bytes(struct random *random, size_t least_parts, struct arena *arena)
{
    static const char *const parts[] = {
        ",",     ";",    "\t",  "\n",
        "\r",    "\r\n", "\"",  "'",
        "=",     "-",    "@",   "\\",
        "\\x41", " ",    ":",   "|",
        "/",     ".",    "1",   "a",
        "é",     "文",   "😀",   "\xEF\xBB\xBF",
        "\xC3",  "\x7F", "row", "{\"base64\":\"QQ==\"}",
        "null",  "sep=",
    };
    struct buffer bytes = {0};
    for (size_t count = least_parts + random_below(random, 4); count > 0; count--)
        if (random_chance(random, 80))
            buffer_add_text(&bytes, RANDOM_PICK(random, parts));
        else
            buffer_add_byte(&bytes, random_chance(random, 20) ? 0 : (uint8_t)random_next(random));
    const struct slice copy = arena_copy(arena, buffer_slice(&bytes));
    buffer_free(&bytes);
    return copy;
}

static void fill_source(struct fixture *fixture, struct random *random)
{
    struct arena arena = {0};
    struct column columns[6];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        columns[i] =
            (struct column){slice_of(i % 3 ? "cf" : "=x"), random_bytes(random, 0, &arena), SCOPE_COLUMN};
    for (size_t rows = random_below(random, 60); rows > 0; rows--) {
        struct operation puts[8];
        const struct mutation mutation = {
            .row = random_bytes(random, 1, &arena),
            .operations = puts,
            .count = 1 + random_below(random, COUNT_OF(puts)),
        };
        for (size_t i = 0; i < mutation.count; i++)
            puts[i] = (struct operation){
                .column = RANDOM_PICK(random, columns),
                .value = random_bytes(random, 0, &arena),
                .has_timestamp = random_chance(random, 50),
                .timestamp = (int64_t)random_below(random, 100),
                .ttl_ms = random_chance(random, 20) ? FAR_FUTURE_MS : 0,
            };
        assert_ok(fixture, store_mutate(fixture->store, SOURCE, &mutation, 1, NULL, &fixture->call));
    }
    arena_free(&arena);
}

static void add_part(struct buffer *out, struct slice bytes)
{
    buffer_printf(out, " %zu:", bytes.len);
    buffer_add(out, bytes);
}

/* All of the table that the format promises to keep. */
static void describe(struct fixture *fixture, const char *table, const struct format *format, bool is_source,
                     struct buffer *out)
{
    const struct scan everything = {.selection.versions = is_source && !format->versions ? 1 : ALL_VERSIONS};
    struct cursor *cursor;
    assert_ok(fixture, store_scan(fixture->store, table, &everything, &cursor, &fixture->call));
    for (struct rows batch; cursor_next(cursor, &batch, &fixture->call) > 0;)
        for (const struct row *row = batch.rows; row < batch.rows + batch.count; row++)
            for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
                const struct slice value =
                    is_source && !format->final_newlines ? text_line_trim(cell->value) : cell->value;
                if (is_source && value.len == 0 && !format->empty_values)
                    continue;
                add_part(out, row->key);
                add_part(out, cell->family);
                add_part(out, cell->qualifier);
                add_part(out, value);
                if (format->versions)
                    buffer_printf(out, " %lld %lld", (long long)cell->timestamp, (long long)cell->expires);
            }
    cursor_close(cursor);
}

static void check_format(struct fixture *fixture, const struct format *format, int seed, size_t step)
{
    struct buffer source = {0};
    struct buffer copy = {0};
    scan_table(fixture, SOURCE, format->output);
    if (import_in_steps(fixture, COPY, format->import, buffer_slice(&fixture->text), step) < 0)
        fail_msg("seed %d, %s: %s", seed, format->output, fixture->call.error.message);
    describe(fixture, SOURCE, format, true, &source);
    describe(fixture, COPY, format, false, &copy);
    if (!slice_equal(buffer_slice(&source), buffer_slice(&copy)))
        fail_msg("seed %d, %s: the tables differ", seed, format->output);
    truncate_table(fixture, COPY);
    buffer_free(&source);
    buffer_free(&copy);
}

static void every_output_loads_back(void **state)
{
    struct fixture *fixture = *state;
    create_table(fixture, SOURCE, FAMILIES);
    create_table(fixture, COPY, FAMILIES);
    for (int seed = 0; seed < SEEDS; seed++) {
        struct random random = {(uint64_t)seed};
        fill_source(fixture, &random);
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            check_format(fixture, &formats[i], seed, 1 + random_below(&random, 200));
        truncate_table(fixture, SOURCE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_output_loads_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
