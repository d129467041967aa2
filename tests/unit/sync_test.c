/* Random tables and random files. After a sync the table equals the file, and a second sync writes nothing.
 * CELLFS_SEED replays one seed. */
#include <inttypes.h>

#include "tests/support/random.h"
#include "tests/support/transfer_fixture.h"

enum {
    SEEDS = 60,
    ROWS = 60,
    COLUMNS = 5,
    ABSENT = -1,
};

static const char *const columns[COLUMNS] = {"a:x", "a:y", "a:z", "b:x", "b:y"};

/* A cell is the number of its value, which is also its length, or ABSENT. */
static const int values[] = {1, 2, 3, 300, 900, 40000};

struct model {
    struct random random;
    struct fixture *fixture;
    int cells[ROWS][COLUMNS];
    bool has_newline[ROWS][COLUMNS]; /* the stored value ends in one, as `echo` leaves it */
    unsigned versions[ROWS][COLUMNS];
};

struct file {
    bool names[COLUMNS];
    bool has_row[ROWS];
    int cells[ROWS][COLUMNS];
    const char *path;
    struct buffer text;
};

struct key {
    char text[8];
};

static struct key key_of(size_t row)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "k%zu", row);
    return key;
}

static struct slice value_of(int value, bool newline)
{
    static char text[40001];
    memset(text, 'v', (size_t)value);
    text[value] = '\n';
    return slice_at(text, (size_t)value + newline);
}

static int draw_value(struct random *random)
{
    return values[random_below(random, random_chance(random, 5) ? COUNT_OF(values) : COUNT_OF(values) - 1)];
}

/* Some cells are dated ahead of the clock, and some lie in store files. */
static void disturb_table(struct model *model)
{
    struct random *random = &model->random;
    struct scratch_store *scratch = model->fixture->scratch;
    for (size_t puts = random_below(random, 200); puts > 0; puts--) {
        const size_t row = random_below(random, ROWS);
        const size_t column = random_below(random, COLUMNS);
        const bool ahead = model->cells[row][column] == ABSENT && random_chance(random, 2);
        model->cells[row][column] = draw_value(random);
        model->has_newline[row][column] = random_chance(random, 20);
        model->versions[row][column]++;
        scratch_put(scratch, "default:s", key_of(row).text, columns[column],
                    value_of(model->cells[row][column], model->has_newline[row][column]),
                    ahead ? store_now(scratch->store) + 100000000 : 0);
        if (random_chance(random, 1))
            scratch_administer(scratch, (struct admin){.verb = ADMIN_FLUSH, .table = "default:s"});
    }
}

/* Writes a line with the row's cells from `first` up to `end`, and leaves its other fields blank. */
static void write_line(struct file *file, size_t row, size_t first, size_t end)
{
    const bool json = strstr(file->path, "json");
    buffer_printf(&file->text, json ? "{\"id\":\"%s\"" : "%s", key_of(row).text);
    for (size_t column = 0; column < COLUMNS; column++) {
        if (!file->names[column])
            continue;
        const bool filled = column >= first && column < end && file->cells[row][column] != ABSENT;
        if (json)
            buffer_printf(&file->text, ",\"%s\":%s", columns[column], filled ? "\"" : "null");
        else
            buffer_add_text(&file->text, strstr(file->path, "csv") ? "," : "\t");
        if (filled)
            buffer_add(&file->text, value_of(file->cells[row][column], false));
        buffer_add_text(&file->text, json && filled ? "\"" : "");
    }
    buffer_add_text(&file->text, json ? "}\n" : "\n");
}

static void write_file(struct random *random, struct file *file)
{
    if (!strstr(file->path, "json")) {
        buffer_add_text(&file->text, "id");
        for (size_t column = 0; column < COLUMNS; column++)
            if (file->names[column])
                buffer_printf(&file->text, "%c%s", strstr(file->path, "csv") ? ',' : '\t', columns[column]);
        buffer_add_byte(&file->text, '\n');
    }
    /* Some rows are spread over two lines, which lie far apart. */
    size_t cuts[ROWS];
    const size_t start = random_below(random, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        const size_t row = (start + 7 * i) % ROWS;
        cuts[row] = random_chance(random, 20) ? random_below(random, COLUMNS) : 0;
        if (file->has_row[row])
            write_line(file, row, cuts[row], COLUMNS);
    }
    for (size_t row = 0; row < ROWS; row++)
        if (file->has_row[row] && cuts[row] > 0)
            write_line(file, row, 0, cuts[row] + 1);
}

static void draw_file(struct model *model, struct file *file)
{
    static const char *const paths[] = {"sync/f.csv", "sync/f.tsv", "sync/f.jsonl"};
    struct random *random = &model->random;
    *file = (struct file){.path = RANDOM_PICK(random, paths)};
    for (size_t column = 0; column < COLUMNS; column++)
        file->names[column] = random_chance(random, 70);
    file->names[random_below(random, COLUMNS)] = true;
    const unsigned share = 1 + (unsigned)random_below(random, 100);
    for (size_t row = 0; row < ROWS; row++) {
        file->has_row[row] = random_chance(random, share);
        for (size_t column = 0; column < COLUMNS; column++)
            file->cells[row][column] = random_chance(random, 75)   ? model->cells[row][column]
                                       : random_chance(random, 30) ? ABSENT
                                                                   : draw_value(random);
    }
    file->has_row[random_below(random, ROWS)] = true;
    write_file(random, file);
}

/* Applies the file to the model, and describes the changes as the closing message does. */
static void apply_file(struct model *model, const struct file *file, char *counts, size_t size)
{
    unsigned added = 0;
    unsigned changed = 0;
    unsigned removed = 0;
    for (size_t row = 0; row < ROWS; row++) {
        bool existed = false;
        bool differs = false;
        for (size_t column = 0; column < COLUMNS; column++) {
            int *cell = &model->cells[row][column];
            const int wanted = !file->has_row[row]   ? ABSENT
                               : file->names[column] ? file->cells[row][column]
                                                     : *cell;
            existed |= *cell != ABSENT;
            if (wanted == *cell)
                continue;
            differs = true;
            *cell = wanted;
            model->has_newline[row][column] = false;
            model->versions[row][column] = wanted == ABSENT ? 0 : model->versions[row][column] + 1;
        }
        *(!file->has_row[row] ? &removed : existed ? &changed : &added) += differs;
    }
    snprintf(counts, size, ": %u added, %u changed, %u removed", added, changed, removed);
}

static void check_table(struct model *model)
{
    struct fixture *fixture = model->fixture;
    struct arena arena = {0};
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            const struct key key = key_of(row);
            const struct slice name = slice_of(key.text);
            const struct column wanted = column_parse(slice_of(columns[column]));
            const struct selection selection = {
                .columns = &wanted, .column_count = 1, .versions = ALL_VERSIONS};
            struct rows found;
            assert_ok(fixture, store_get(fixture->store, "default:s", &name, 1, &selection, &arena, &found,
                                         &fixture->call));
            assert_int_equal(found.rows[0].count, MIN(model->versions[row][column], 3));
            if (found.rows[0].count > 0)
                assert_true(
                    slice_equal(found.rows[0].cells[0].value,
                                value_of(model->cells[row][column], model->has_newline[row][column])));
            arena_reset(&arena);
        }
    }
    arena_free(&arena);
}

static uint64_t stored_bytes(struct fixture *fixture)
{
    struct arena arena = {0};
    struct region_info *regions;
    size_t count;
    assert_ok(fixture, store_regions(fixture->store, "default:s", &arena, &regions, &count, &fixture->call));
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += regions[i].file_bytes + regions[i].memstore_bytes;
    arena_free(&arena);
    return bytes;
}

static void sync_and_check(struct model *model)
{
    struct fixture *fixture = model->fixture;
    struct file file;
    char counts[80];
    draw_file(model, &file);
    apply_file(model, &file, counts, sizeof counts);
    assert_ok(fixture, import_in_steps(fixture, "default:s", file.path, buffer_slice(&file.text), 5000));
    assert_contains(fixture->call.error.message, counts);
    check_table(model);

    /* An import does the compaction that is due, which would change the size. */
    scratch_administer(fixture->scratch, (struct admin){.verb = ADMIN_BACKGROUND_WORK});
    const uint64_t bytes = stored_bytes(fixture);
    assert_ok(fixture, import_in_steps(fixture, "default:s", file.path, buffer_slice(&file.text), SIZE_MAX));
    assert_contains(fixture->call.error.message, ": 0 added, 0 changed, 0 removed");
    assert_int_equal(stored_bytes(fixture), bytes);
    check_table(model);
    buffer_free(&file.text);
}

static void run_seed(uint64_t seed)
{
    /* With little memory, the file is sorted through the spill file. */
    struct scratch_store *scratch = scratch_store_open(
        (struct store_options){.memory_bytes = seed % 2 ? 256 * KIB : 0, .no_background_threads = true});
    struct fixture fixture = {.scratch = scratch, .store = scratch->store, .call = {ALLOWED}};
    struct model model = {.random = {seed}, .fixture = &fixture};
    for (size_t row = 0; row < ROWS; row++)
        for (size_t column = 0; column < COLUMNS; column++)
            model.cells[row][column] = ABSENT;
    create_table(&fixture, "default:s", "a b");
    for (int night = 0; night < 3; night++) {
        disturb_table(&model);
        sync_and_check(&model);
    }
    assert_int_equal(scratch_store_teardown(&(void *){scratch}), 0);
}

static void a_table_equals_the_file_after_a_sync_and_a_second_writes_nothing(UNUSED void **state)
{
    const char *chosen = getenv("CELLFS_SEED");
    const uint64_t first = chosen ? strtoull(chosen, NULL, 10) : 1;
    const uint64_t last = chosen ? first : getenv("CELLFS_LONG") ? 20 * SEEDS : SEEDS;
    for (uint64_t seed = first; seed <= last; seed++) {
        print_message("seed %" PRIu64 "\n", seed);
        run_seed(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_equals_the_file_after_a_sync_and_a_second_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
