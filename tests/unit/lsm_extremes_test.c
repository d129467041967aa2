/* The embedded store at the ends of what it allows: the longest keys, the largest blocks, the most families.
 */
#include <sys/stat.h>

#include "engine/lsm/offline/offline.h"
#include "engine/lsm/state/lsm.h"
#include "engine/open/open.h"
#include "tests/unit/lsm_fixture.h"

static const char *longest_key(size_t row)
{
    static char key[ROW_KEY_MAX + 1];
    memset(key, 'k', ROW_KEY_MAX);
    memcpy(key, key_of(row).text, strlen(key_of(row).text));
    return key;
}

static struct file_path path_of(struct scratch_store *scratch, const char *name)
{
    struct file_path path;
    disk_path(&lsm_of(scratch->store)->disk, name, &path);
    return path;
}

static uint64_t size_of(struct scratch_store *scratch, const char *name)
{
    struct stat status;
    assert_int_equal(stat(path_of(scratch, name).text, &status), 0);
    return (uint64_t)status.st_size;
}

static struct loader *begin_load(struct scratch_store *scratch, int64_t ttl_ms)
{
    struct loader *loader;
    assert_int_equal(
        store_load(scratch->store, TABLE, &(struct load){.ttl_ms = ttl_ms}, &loader, &scratch->call), 0);
    return loader;
}

/* The qualifiers count up from `first`, in three bytes. */
static void load_columns(struct scratch_store *scratch, struct loader *loader, const char *key, size_t first,
                         size_t count, struct slice value)
{
    struct arena arena = {0};
    struct cell *cells = ARENA_NEW(&arena, struct cell, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = htobe32((uint32_t)(first + i));
        cells[i] =
            (struct cell){.family = slice_of("f"),
                          .qualifier = arena_copy(&arena, slice_tail(slice_at(&number, sizeof number), 1)),
                          .value = value};
    }
    assert_succeeds(loader_add(loader, &(struct row){slice_of(key), cells, count, false}, &scratch->call),
                    &scratch->call.error);
    arena_free(&arena);
}

static void commit_load(struct scratch_store *scratch, struct loader *loader)
{
    struct load_report report;
    assert_succeeds(loader_commit(loader, &report, &scratch->call), &scratch->call.error);
    loader_close(loader);
}

/* Each has over 64 MiB of keys at the ends of its blocks, which is more than a frame takes. */
static void the_longest_keys_fit_the_index_of_a_file(void **state)
{
    static const uint8_t value[5000];
    struct scratch_store *scratch = *state;
    reopen(scratch, (struct store_options){0});
    for (size_t i = 0; i < 1100; i++)
        scratch_put(scratch, TABLE, longest_key(i), "f:q", slice_of("v"), 0);
    run(scratch, ADMIN_MAJOR_COMPACT);
    assert_int_equal(count_rows(scratch), 1100);

    run(scratch, ADMIN_TRUNCATE_TABLE);
    const char *key = longest_key(0);
    set(scratch, "f.VERSIONS", "2000");
    for (size_t i = 0; i < 1100; i++)
        scratch_put(scratch, TABLE, key, "f:q", slice_at(value, sizeof value), 0);
    run(scratch, ADMIN_MAJOR_COMPACT);
    assert_int_equal(get(scratch, slice_of(key)), sizeof value);
}

/* Each row has keys enough for a filter of its own. */
static void wide_rows_with_the_longest_keys_fit_the_index_of_a_file(void **state)
{
    struct scratch_store *scratch = *state;
    set(scratch, "f.BLOOMFILTER", "ROWCOL");
    struct loader *loader = begin_load(scratch, 0);
    for (size_t row = 0; row < 1100; row++)
        load_columns(scratch, loader, longest_key(row), 0, 13000, slice_of("v"));
    commit_load(scratch, loader);
    for (size_t row = 0; row < 1100; row += 157)
        assert_int_equal(get(scratch, slice_of(longest_key(row))), 1);
}

static void rows_are_found_among_more_keys_than_a_filter_takes(void **state)
{
    struct scratch_store *scratch = *state;
    set(scratch, "f.BLOOMFILTER", "ROWCOL");
    set(scratch, "f.BLOCKSIZE", "16777216");
    struct loader *loader = begin_load(scratch, 0);
    for (size_t row = 0; row < 12000; row++)
        load_columns(scratch, loader, key_of(row).text, 0, 100, slice_of("v"));
    commit_load(scratch, loader);
    for (size_t row = 0; row < 12000; row += 499)
        assert_int_equal(get(scratch, slice_of(key_of(row).text)), 1);
}

static void a_change_to_many_cells_takes_room_in_the_log_for_one_key(void **state)
{
    struct scratch_store *scratch = *state;
    struct loader *loader = begin_load(scratch, 0);
    load_columns(scratch, loader, longest_key(0), 0, 10000, slice_of("v"));
    commit_load(scratch, loader);
    const struct operation ttl = {.kind = OPERATION_SET_TTL, .column.scope = SCOPE_ROW, .ttl_ms = 1000};
    const struct mutation mutation = {.row = slice_of(longest_key(0)), .operations = &ttl, .count = 1};
    assert_succeeds(store_mutate(scratch->store, TABLE, &mutation, 1, NULL, &scratch->call),
                    &scratch->call.error);
    assert_in_range(size_of(scratch, log_file_name(1).text), 1, 8 * MIB);
    scratch->sandbox.now += 2000;
    assert_int_equal(count_rows(scratch), 0);
}

static void versions_of_a_long_qualifier_count_as_large_as_a_flush_makes_them(void **state)
{
    static char column[64000] = "f:";
    struct scratch_store *scratch = *state;
    memset(column + 2, 'q', sizeof column - 3);
    reopen(scratch, (struct store_options){0});
    set(scratch, "f.COMPRESSION", "NONE");
    set(scratch, "f.VERSIONS", "1000");
    for (size_t i = 0; i < 100; i++)
        scratch_put(scratch, TABLE, "r", column, slice_of("v"), 0);
    const double counted = metric(scratch, "memstore_bytes");
    run(scratch, ADMIN_FLUSH);
    assert_in_range(metric(scratch, "written_bytes_total"), counted * 0.8, counted * 1.2);
}

static void a_large_manifest_has_room_in_the_reserve_and_takes_little_memory(void **state)
{
    struct scratch_store *scratch = *state;
    struct buffer families = {0};
    for (size_t i = 0; i < 1000; i++)
        buffer_printf(&families, "family_%0100zu ", i);
    scratch_create_table(scratch, "default:many", buffer_text(&families), "1");
    buffer_free(&families);
    const uint64_t least = RESERVE_BYTES + 2 * size_of(scratch, MANIFEST_NAME) - 64 * KIB;
    assert_in_range(size_of(scratch, RESERVE_NAME), least, least + 64 * KIB);
    reopen(scratch, (struct store_options){0});
    assert_in_range(size_of(scratch, RESERVE_NAME), least, least + 64 * KIB);
    const struct table *table = table_list_find(&lsm_catalog(lsm_of(scratch->store))->tables, "default:many");
    assert_in_range(table->arena.bytes, 1, 2 * MIB);
}

static size_t longest_read;
static size_t bytes_read;

static int counted_read(const struct env *env, int fd, uint64_t offset, void *to, size_t len)
{
    longest_read = MAX(longest_read, len);
    bytes_read += len;
    return posix_env.read(env, fd, offset, to, len);
}

/* 4 MiB, in the largest blocks, and backwards so that they have to be sorted. */
static void load_largest_blocks(struct scratch_store *scratch)
{
    static const uint8_t value[KIB];
    set(scratch, "f.COMPRESSION", "NONE");
    set(scratch, "f.BLOCKSIZE", "16777216");
    scratch->sandbox.env.read = counted_read;
    longest_read = bytes_read = 0;
    struct loader *loader = begin_load(scratch, 0);
    for (size_t row = 4096; row-- > 0;)
        load_columns(scratch, loader, key_of(row).text, 0, 1, slice_at(value, sizeof value));
    commit_load(scratch, loader);
}

static void a_load_merges_small_blocks_whatever_the_block_size(void **state)
{
    load_largest_blocks(*state);
    assert_in_range(longest_read, 1, 512 * KIB);
    assert_int_equal(count_rows(*state), 4096);
}

static void a_block_that_many_regions_share_is_read_once(void **state)
{
    struct scratch_store *scratch = *state;
    for (size_t row = 100; row < 4096; row += 100) {
        const struct key key = key_of(row);
        const struct slice at = slice_of(key.text);
        scratch_administer(scratch,
                           (struct admin){.verb = ADMIN_SPLIT, .table = TABLE, .keys = &at, .key_count = 1});
    }
    load_largest_blocks(scratch);
    assert_in_range(bytes_read, 1, 12 * MIB);
    assert_int_equal(metric(scratch, "regions"), 41);
    assert_int_equal(count_rows(scratch), 4096);
}

static void imported_cells_with_a_ttl_outlive_the_loss_of_both_manifests(void **state)
{
    struct scratch_store *scratch = *state;
    struct error *err = &scratch->call.error;
    struct loader *loader = begin_load(scratch, 60000);
    load_columns(scratch, loader, "r", 0, 1, slice_of("v"));
    commit_load(scratch, loader);
    const struct file_path manifest = path_of(scratch, MANIFEST_NAME);
    const struct file_path copy = path_of(scratch, MANIFEST_COPY_NAME);
    assert_succeeds(store_close(scratch->store, err), err);
    assert_true(remove(manifest.text) == 0 && remove(copy.text) == 0);

    struct verdict verdict;
    const struct store_options options = {.env = &scratch->sandbox.env, .no_background_threads = true};
    assert_succeeds(offline_repair(scratch->sandbox.path, options.env, NULL, &verdict, err), err);
    assert_succeeds(store_open(scratch->sandbox.path, &options, &scratch->store, err), err);
    const char **tables;
    size_t count;
    assert_succeeds(
        store_tables(scratch->store, "salvaged", &scratch->arena, &tables, &count, &scratch->call), err);
    assert_int_equal(count, 1);
    scratch_administer(scratch,
                       (struct admin){.verb = ADMIN_RENAME_TABLE, .table = tables[0], .name = TABLE});
    run(scratch, ADMIN_MAJOR_COMPACT);
    assert_int_equal(get(scratch, slice_of("r")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_longest_keys_fit_the_index_of_a_file),
        STORE_TEST(wide_rows_with_the_longest_keys_fit_the_index_of_a_file),
        STORE_TEST(rows_are_found_among_more_keys_than_a_filter_takes),
        STORE_TEST(a_change_to_many_cells_takes_room_in_the_log_for_one_key),
        STORE_TEST(versions_of_a_long_qualifier_count_as_large_as_a_flush_makes_them),
        STORE_TEST(a_large_manifest_has_room_in_the_reserve_and_takes_little_memory),
        STORE_TEST(a_load_merges_small_blocks_whatever_the_block_size),
        STORE_TEST(a_block_that_many_regions_share_is_read_once),
        STORE_TEST(imported_cells_with_a_ttl_outlive_the_loss_of_both_manifests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
