#include <stdio.h>

#include "engine/model/names.h"
#include "engine/model/settings.h"
#include "tests/support/cmocka.h"

static struct arena arena;
static struct buffer notices;
static struct error err;
static struct table_schema schema;
static struct family_schema *family;

static int make_schema(void **state UNUSED)
{
    schema_init(&schema);
    return schema_add_family(&schema, slice_of("f"), &arena, &family, &err);
}

static int free_schema(void **state UNUSED)
{
    arena_free(&arena);
    buffer_free(&notices);
    return 0;
}

static int set_family(const char *name, const char *value)
{
    return family_set(family, slice_of(name), slice_of(value), &arena, &notices, &err);
}

static int set_table(const char *name, const char *value)
{
    return schema_set(&schema, slice_of(name), slice_of(value), &arena, &notices, &err);
}

static void names_follow_the_rules_of_hbase(void **state UNUSED)
{
    static const char *const bad_tables[] = {"",   "a b", ".a",    "-a",        "a/b",  "a:b:c",
                                             ":a", "a:",  "n-s:t", "zookeeper", "a，b", "\xFF"};
    static const char *const bad_families[] = {"", ".f", "f:", "a/b", "a\\b", "a\n", "recovered.edits"};
    struct table_name name;
    for (size_t i = 0; i < COUNT_OF(bad_tables); i++)
        assert_int_equal(table_name_parse(slice_of(bad_tables[i]), &name, &err), -EINVAL);
    for (size_t i = 0; i < COUNT_OF(bad_families); i++)
        assert_int_equal(family_name_check(slice_of(bad_families[i]), &err), -EINVAL);
    assert_int_equal(table_name_parse(slice_at("a\0b", 3), &name, &err), -EINVAL);
    assert_int_equal(family_name_check(slice_of("课程 1"), &err), 0);

    assert_int_equal(table_name_parse(slice_of("成绩-1.a_"), &name, &err), 0);
    assert_string_equal(name.full, "default:成绩-1.a_");
    assert_string_equal(table_shown_name(name.full), "成绩-1.a_");
    assert_string_equal(table_shown_name("shop:t"), "shop:t");

    char longest[NAME_BYTES_MAX + 1];
    memset(longest, 'a', sizeof longest);
    const struct slice part = slice_at(longest, NAME_BYTES_MAX);
    assert_int_equal(table_name_join(part, part, &name, &err), 0);
    assert_int_equal(table_name_join(part, slice_at(longest, sizeof longest), &name, &err), -ENAMETOOLONG);
}

static void a_new_schema_has_the_documented_defaults(void **state UNUSED)
{
    assert_true(family->versions == 1 && family->min_versions == 0 && family->ttl_ms == NEVER);
    assert_true(family->compression == COMPRESSION_SNAPPY && family->bloom == BLOOM_ROW);
    assert_true(family->block_bytes == 4096 && family->block_cache && !family->in_memory);
    assert_true(schema.max_file_bytes == GIB && schema.flush_bytes == 128 * MIB);
    assert_true(schema.major_period_ms == 7 * 86400000 && schema.compaction_min == 3);
    assert_true(!schema.fsync && !schema.read_only && schema.compaction_enabled && schema.split_enabled);
    assert_string_equal(family_setting(family, slice_of("ttl")), "forever");
}

static void values_are_taken_as_people_and_hbase_write_them(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {"ttl", "15m", "900"},
        {"TTL", "90061 SECONDS (1 DAY 1 HOUR 1 MINUTE 1 SECOND)", "90061"},
        {"TTL", "1 day 2 HOURS", "93600"},
        {"TTL", "FOREVER", "forever"},
        {"TTL", "2147483647", "forever"},
        {"BLOCKSIZE", "65536 B (64KB)", "65536"},
        {"BLOCKSIZE", "8 KB", "8192"},
        {"compression", "zstd", "ZSTD"},
        {"IN_MEMORY", "TRUE", "true"},
        {"KEEP_DELETED_CELLS", "false", "FALSE"},
        {"DATA_BLOCK_ENCODING", "NONE", "NONE"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(set_family(cases[i][0], cases[i][1]), 0);
        assert_string_equal(family_setting(family, slice_of(cases[i][0])), cases[i][2]);
    }
    assert_true(family->block_bytes == 8192 && family->compression == COMPRESSION_ZSTD && family->in_memory);
    assert_int_equal(set_table("durability", "fsync_wal"), 0);
    assert_int_equal(set_table("hbase.hregion.majorcompaction", "0"), 0);
    assert_true(schema.fsync && schema.major_period_ms == 0);
    assert_string_equal(buffer_text(&notices), "");
}

static void a_refusal_names_the_cause_and_changes_nothing(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {"VERSOINS", "3", "did you mean VERSIONS?"},
        {"COLOUR_OF_THE_FAMILY", "red", "unknown setting COLOUR_OF_THE_FAMILY"},
        {"VERSIONS", "0", "from 1 to 2147483647"},
        {"VERSIONS", "", "whole number"},
        {"TTL", "0", "seconds from 1"},
        {"TTL", "1500ms", "seconds"},
        {"TTL", "2592000000", "to 2147483647"},
        {"BLOCKSIZE", "1 024", "size"},
        {"BLOOMFILTER", "yes", "NONE, ROW, ROWCOL"},
        {"KEEP_DELETED_CELLS", "true", "what a read returns"},
        {"MAX_FILESIZE", "1G", "of the table"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(set_family(cases[i][0], cases[i][1]), -EINVAL);
        assert_non_null(strstr(err.message, cases[i][2]));
    }
    assert_int_equal(
        family_configure(family, slice_of("NEW_VERSION_BEHAVIOR"), slice_of("true"), &arena, NULL, &err),
        -EINVAL);
    assert_int_equal(family->settings.count, 0);
    assert_int_equal(set_family("MIN_VERSIONS", "2"), 0);
    assert_int_equal(schema_check(&schema, &err), -EINVAL);
}

static void other_settings_of_hbase_are_kept_with_a_notice(void **state UNUSED)
{
    assert_int_equal(set_family("COMPRESSION", "gz"), 0);
    assert_int_equal(set_family("DFS_REPLICATION", "2"), 0);
    assert_string_equal(family_setting(family, slice_of("compression")), "GZ");
    assert_int_equal(family->compression, COMPRESSION_SNAPPY);
    assert_non_null(strstr(buffer_text(&notices), "COMPRESSION => 'GZ' is kept"));
    assert_non_null(strstr(buffer_text(&notices), "DFS_REPLICATION => '2' is kept"));
}

static void a_schema_ends_at_its_limits(void **state UNUSED)
{
    char name[128];
    memset(name, 'a', sizeof name);
    assert_int_equal(family_name_check(slice_at(name, sizeof name - 1), &err), 0);
    assert_int_equal(family_name_check(slice_at(name, sizeof name), &err), -EINVAL);
    assert_non_null(strstr(err.message, "over the limit of 127"));
    for (int count = 1; count <= 1001; count++) {
        snprintf(name, sizeof name, "%d", count);
        assert_int_equal(family_configure(family, slice_of(name), slice_of("v"), &arena, NULL, &err),
                         count <= 1000 ? 0 : -EFBIG);
    }
    assert_non_null(strstr(err.message, "more settings than the limit"));
    for (int count = 2; count <= 1001; count++) {
        snprintf(name, sizeof name, "%d", count);
        assert_int_equal(schema_add_family(&schema, slice_of(name), &arena, &family, &err),
                         count <= 1000 ? 0 : -EFBIG);
    }
    assert_non_null(strstr(err.message, "more families than the limit"));
}

static void a_copy_is_independent_and_ordered(void **state UNUSED)
{
    struct table_schema copy;
    assert_int_equal(set_table("READONLY", "true"), 0);
    assert_int_equal(schema_copy(&copy, &schema, &arena, &err), 0);
    assert_int_equal(schema_add_family(&copy, slice_of("z"), &arena, &family, &err), 0);
    assert_int_equal(schema_add_family(&copy, slice_of("a"), &arena, &family, &err), 0);
    assert_int_equal(schema_remove_family(&copy, "default:t", slice_of("f"), &err), 0);
    assert_int_equal(schema_unset(&copy, slice_of("readonly"), &err), 0);
    assert_int_equal(schema_remove_family(&copy, "default:t", slice_of("f"), &err), -EINVAL);
    assert_string_equal(err.message, "table t has no family 'f'; it has a, z");
    assert_true(!copy.read_only && schema.read_only && schema_family(&schema, slice_of("f")));
    assert_string_equal(settings_get(&schema.settings, "READONLY"), "true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(names_follow_the_rules_of_hbase, make_schema, free_schema),
        cmocka_unit_test_setup_teardown(a_new_schema_has_the_documented_defaults, make_schema, free_schema),
        cmocka_unit_test_setup_teardown(values_are_taken_as_people_and_hbase_write_them, make_schema,
                                        free_schema),
        cmocka_unit_test_setup_teardown(a_refusal_names_the_cause_and_changes_nothing, make_schema,
                                        free_schema),
        cmocka_unit_test_setup_teardown(other_settings_of_hbase_are_kept_with_a_notice, make_schema,
                                        free_schema),
        cmocka_unit_test_setup_teardown(a_schema_ends_at_its_limits, make_schema, free_schema),
        cmocka_unit_test_setup_teardown(a_copy_is_independent_and_ordered, make_schema, free_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
