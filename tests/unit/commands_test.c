/* What each command does and replies. The store's clock starts at 1970-01-01T00:16:40. */
#include "engine/command/handlers/reports.h"
#include "engine/command/syntax/quote.h"
#include "tests/support/scratch_session.h"

static void put_letters(void)
{
    ask("put t a f:q a; put t b f:q b; put t ba f:q ba; put t bb f:q bb; put t c f:q c");
}

/* The name of one of a table's regions, in quotes. */
static const char *region_of(const char *table, size_t index)
{
    struct region_info *regions;
    size_t count;
    assert_int_equal(store_regions(scratch->store, table, &scratch->arena, &regions, &count, &scratch->call),
                     0);
    assert_true(index < count);
    struct buffer quoted = {0};
    command_quote(&quoted, slice_of(regions[index].name));
    const char *name = arena_text(&scratch->arena, buffer_slice(&quoted));
    buffer_free(&quoted);
    return name;
}

static const char *region(size_t index)
{
    return region_of("default:t", index);
}

static const char *schema_of(const char *table)
{
    struct buffer text = {0};
    assert_int_equal(report_schema(scratch->store, table, &text, &scratch->call), 0);
    const char *copy = arena_text(&scratch->arena, buffer_slice(&text));
    buffer_free(&text);
    return copy;
}

static void replies_are_laid_out_as_in_hbase(void **state UNUSED)
{
    assert_string_equal(ask("put t \"r\\x00\" f:é \"a\\\\\\n\" 1714558830123; put t \"r\\x00\" g v, 60000"),
                        "");
    assert_string_equal(ask("scan t"),
                        "ROW  COLUMN+CELL\n"
                        " r\\x00 column=f:é, timestamp=2024-05-01T10:20:30.123, value=a\\x5C\\x0A\n"
                        " r\\x00 column=g:, timestamp=1970-01-01T00:01, value=v\n"
                        "1 row(s)\n");
    assert_string_equal(ask("get t none"), "COLUMN  CELL\n0 row(s)\n");
    assert_string_equal(ask("create x f; exists x; exists y; is_enabled x; is_disabled x"),
                        "Created table x\nTable x does exist\nTable y does not exist\ntrue\nfalse\n");
    put_letters();
    assert_string_equal(ask("count t, 4"), "Current count: 4, row: bb\n6 row(s)\n");
    assert_string_equal(ask("count t, INTERVAL => 0, ROWPREFIXFILTER => b"), "3 row(s)\n");
}

static void scan_bounds_mean_what_they_do_in_hbase(void **state UNUSED)
{
    put_letters();
    assert_values("scan t, STARTROW => b, STOPROW => bb", "b ba");
    assert_values("scan t, STARTROW => b, ENDROW => b", "b");
    assert_values("scan t, STARTROW => c, STOPROW => a", "");
    assert_values("scan t, STARTROW => bb, STOPROW => a, REVERSED => true", "bb ba b");
    assert_values("scan t, STOPROW => ba, REVERSED => true", "c bb");
    assert_values("scan t, ROWPREFIXFILTER => b, REVERSED => true, LIMIT => 2", "bb ba");
    assert_values("scan t, limit => '1', CACHE => 10, CACHE_BLOCKS => false, BATCH => 5, RAW => false", "a");
    assert_refused("scan t, RAW => true", EINVAL, "RAW is not offered");
    assert_refused("scan t, LIMIT => 1, LIMIT => 2", EINVAL, "twice");
    assert_refused("scan t a", EINVAL, "expected options");
    assert_refused("get t a, STARTROW => a", EINVAL, "unknown option");
}

static void reads_select_columns_and_versions(void **state UNUSED)
{
    ask("put t r f:a 1, 1_000; put t r f:a 2, 2000; put t r f:a 3 TIMESTAMP => 3000; put t r f:b b; put t r "
        "g:c c");
    assert_values("get t r", "3 b c");
    assert_values("get t r g f:b", "b c");
    assert_values("get t r [f:a, g:c]", "3 c");
    assert_values("get t r VERSIONS => 2", "3 2 b c");
    assert_values("get t r {COLUMN => f:a, TIMESTAMP => 1970-01-01T00:00:02}", "2");
    assert_values("scan t {COLUMNS => [f], TIMERANGE => [1000, 3000], VERSIONS => 9}", "2 1");
    assert_refused("get t r .scratch", EINVAL, "no family name");
    assert_refused("scan t COLUMNS => .scratch:.swp", EINVAL, "no family name");
    assert_refused("get_counter t r .scratch:.swp", EINVAL, "no family name");
    assert_refused("get t r none", EINVAL, "no family 'none'");
    assert_refused("get t r TIMERANGE => [2, 1]", EINVAL, "ends before");
    assert_refused("put t r f:a two words", EINVAL, "text with spaces goes in quotes");
}

static void filters_apply_to_get_scan_and_count(void **state UNUSED)
{
    put_letters();
    ask("put t b f:z other");
    assert_values("scan t, FILTER => \"PrefixFilter('b') AND ValueFilter(!=, 'binary:ba')\"", "b other bb");
    assert_values("get t b, FILTER => \"QualifierFilter(=, 'binary:z')\"", "other");
    assert_string_equal(ask("count t, FILTER => \"ValueFilter(=, 'substring:OTH')\""), "1 row(s)\n");
    assert_refused("scan t, FILTER => \"PrefixFiltr('b')\"", EINVAL, "PrefixFilter");
    assert_has(ask("show_filters"), "\nValueFilter(");
}

static void formatters_show_the_numbers_of_java(void **state UNUSED)
{
    ask("put t r f:i \"\\xFF\\xFF\\xFF\\xFE\"; put t r f:d \"\\x3F\\xB9\\x99\\x99\\x99\\x99\\x99\\x9A\"\n"
        "put t r f:r \"\\x40\\0\\0\\0\"; put t r f:s:t 'é\\é'");
    assert_values("get t r f:i:toInt f:d:toDouble f:r:toFloat f:s:t", "0.1 -2 2.0 é\\x5Cé");
    assert_values("get t r COLUMN => f:s:t, FORMATTER => toString, MAXLENGTH => 4", "é\\");
    assert_values("get t r f:d:toHex", "3fb999999999999a");
    assert_values("put t b f:no \"\\0\"; put t b f:yes \"\\xFF\"; get t b FORMATTER => toBoolean",
                  "false true");
    assert_values("get t r f:i:toLong", "\\xFF\\xFF\\xFF\\xFE");
}

static void delete_takes_one_version_and_deleteall_every_one(void **state UNUSED)
{
    ask("put t r f:a 1, 1; put t r f:a 2, 2; put t r f:a 3, 3; put t r f:a 4, 4; put t r g:b b");
    assert_values("delete t r f:a; delete t r f:a 2; get t r VERSIONS => 9", "3 1 b");
    assert_has(ask("delete t r f"), "removes nothing");
    assert_values("deleteall t r '' 1; get t r VERSIONS => 9", "3 b");
    assert_values("deleteall t r f; get t r", "b");
    assert_values("deleteall t r; get t r", "");
    put_letters();
    assert_values("put t \"b\\xFF\" f:q x; deleteall t {ROWPREFIXFILTER => b}; scan t", "a c");
    assert_refused("deleteall t {ROWPREFIXFILTER => ''}", EINVAL, "needs a prefix");
    assert_refused("put t r .scratch:x v", EINVAL, "no family name");
}

static void counters_and_appends_reply_with_the_new_value(void **state UNUSED)
{
    assert_string_equal(ask("get_counter t r f:n; incr t r f:n; incr t r f:n -5; get_counter t r f:n"),
                        "No counter found at specified coordinates\n"
                        "COUNTER VALUE = 1\nCOUNTER VALUE = -4\nCOUNTER VALUE = -4\n");
    assert_values("add t r f:text; add t r f:text 1_000; get t r f:text", "1001");
    assert_refused("incr t r f:text", EINVAL, "not a long");
    assert_refused("add t r f:text 1.5", EINVAL, "whole number");
    assert_string_equal(ask("append t r g:s a; append t r g:s b"), "CURRENT VALUE = a\nCURRENT VALUE = ab\n");
}

static void a_checked_put_makes_a_lock_that_expires(void **state UNUSED)
{
    ask("check_and_put t r f:lock nil \"one\\n\" TTL => 15m");
    assert_refused("check_and_put t r f:lock nil two", ECANCELED, "check failed");
    assert_refused("check_and_delete t r f:lock 'nil'", ECANCELED, "check failed");
    scratch->sandbox.now += 15 * 60 * 1000 + 1;
    assert_values("check_and_put t r f:lock nil two; check_and_put t r f:lock two three; get t r", "three");
    assert_values("check_and_delete t r f:lock \"three\\n\"; get t r", "");
    assert_refused("put t r f:q v TTL => 0", EINVAL, "TTL takes");
}

static void the_schema_and_the_description_can_be_pasted_back(void **state UNUSED)
{
    assert_has(
        ask("create x, {NAME => \"it's\", TTL => 1d, METADATA => {'a b' => \"\\n\"}, DFS_REPLICATION => 2},\n"
            "{DURABILITY => FSYNC_WAL, CONFIGURATION => {'hbase.hstore.compaction.min' => 4}},\n"
            "SPLITS => ['\\x00', \"'\", '\\x5Cx41', 'é']"),
        "Notice: DFS_REPLICATION");
    const char *schema = schema_of("default:x");
    assert_has(schema, "SPLITS => ['\\x00', '\\x27', '\\x5Cx41', 'é']\n");
    ask("disable x; drop x");
    ask(schema);
    assert_string_equal(schema_of("default:x"), schema);

    char command[1024];
    const char *family = strstr(ask("desc x"), "{NAME");
    assert_has(family, "TTL => '86400 SECONDS (1 DAY)'");
    snprintf(command, sizeof command, "create y, %.*s", (int)strcspn(family, "\n"), family);
    ask(command);
    assert_has(ask("describe y"), strchr(command, '{'));
    assert_has(ask("alter y, NAME => big, BLOCKSIZE => 2M; describe y"), "'2097152 B (2MB)'");
}

static void alter_changes_what_it_names_or_nothing(void **state UNUSED)
{
    ask("alter t, NAME => f, TTL => 60, READONLY => true; alter t, h, {'delete' => g}");
    assert_has(schema_of("default:t"),
               "{NAME => 'f', VERSIONS => '5', MIN_VERSIONS => '0', TTL => '60 SECONDS (1 MINUTE)'");
    assert_has(schema_of("default:t"), "{READONLY => 'true'}");
    ask("alter t, METHOD => table_att_unset, NAME => READONLY; alter t, NAME => h, METHOD => delete");
    const char *before = schema_of("default:t");
    assert_null(strstr(before, "}, {"));
    assert_refused("alter t, i, {NAME => f, MIN_VERSIONS => 6}", EINVAL, "cannot be above");
    assert_refused("alter t, delete => f", EINVAL, "at least one family");
    assert_refused("alter t, NAME => i, NAME => j", EINVAL, "braces of its own");
    assert_refused("alter t, i, NAME => f, METHOD => delete, VERSIONS => 2", EINVAL, "does not go with");
    assert_refused("alter t, VERSIONS => 2", EINVAL, "give its NAME");
    assert_refused("alter t, SPLITS => [a]", EINVAL, "is for `create`");
    assert_string_equal(schema_of("default:t"), before);
}

static void split_algorithms_give_the_keys_of_hbase(void **state UNUSED)
{
    ask("create h f NUMREGIONS => 4 SPLITALGO => HexStringSplit; create u f NUMREGIONS => 2 SPLITALGO => "
        "UniformSplit\n"
        "create d f NUMREGIONS => 3 SPLITALGO => DecimalStringSplit");
    assert_string_equal(ask("get_splits h; get_splits u; get_splits d"),
                        "Total number of splits = 4\n40000000\n80000000\nc0000000\n"
                        "Total number of splits = 2\n\\x80\\x00\\x00\\x00\\x00\\x00\\x00\\x00\n"
                        "Total number of splits = 3\n33333333\n66666666\n");
    assert_refused("create x f NUMREGIONS => 4", EINVAL, "go together");
    assert_refused("create x f SPLITS => ['']", EINVAL, "cannot be empty");
    assert_has(ask("clone_table_schema h c; get_splits c"), "= 4");
    assert_has(ask("truncate_preserve c; get_splits c"), "= 4");
    assert_has(ask("truncate c; get_splits c"), "= 1");
}

static void a_splits_file_is_read_only_for_a_trusted_sender(void **state UNUSED)
{
    char path[PATH_MAX + 8];
    char command[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/keys", scratch->sandbox.path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("\uFEFFg\r\n\r\np\\x00", file);
    fclose(file);
    snprintf(command, sizeof command, "create x f SPLITS_FILE => '%s'", path);
    sender.process = 0;
    assert_refused(command, EACCES, "SPLITS => [...]");
    sender.process = getpid();
    ask(command);
    assert_string_equal(ask("get_splits x"), "Total number of splits = 3\ng\np\\x00\n");
    assert_refused("create y f SPLITS_FILE => /dev/null", EINVAL, "not a regular file");

    file = fopen(path, "w");
    assert_non_null(file);
    for (int key = 0; key < 100000; key++)
        fprintf(file, "%d\n", key);
    fflush(file);
    assert_refused(command, EFBIG, "at most 100000 regions");
    fputc('\0', file);
    fclose(file);
    assert_refused(command, EINVAL, "save it as UTF-8");
}

static void regions_are_named_as_they_are_listed(void **state UNUSED)
{
    char command[512];
    put_letters();
    assert_has(ask("split t b; locate_region t ba"), "STARTKEY => 'b', ENDKEY => ''}\n1 row(s)\n");
    snprintf(command, sizeof command, "flush %s; major_compact %s f; split %s c", region(1), region(1),
             region(1));
    ask(command);
    snprintf(command, sizeof command, "merge_region %s, %s; get_splits t", region(0), region(1));
    assert_string_equal(ask(command), "Total number of splits = 2\nc\n");
    assert_has(ask("list_regions t"), "\tlocal\n2 row(s)\n");
    assert_values("scan t", "a b ba bb c");
    assert_refused("flush none", ENOENT, "none");
    assert_refused("scan hbase:meta", ENOENT, ".regions");
}

static void a_change_of_regions_that_cannot_be_is_refused(void **state UNUSED)
{
    char command[512];
    assert_refused("split t b; split t c; split t b", EINVAL, "a region already starts at 'b'");
    snprintf(command, sizeof command, "split %s x", region(0));
    assert_refused(command, EINVAL, "'x' is outside region");
    snprintf(command, sizeof command, "merge_region [%s, %s], true", region(0), region(2));
    assert_refused(command, EINVAL, "are not neighbours");
    snprintf(command, sizeof command, "move %s, elsewhere", region(0));
    assert_refused(command, ENOTSUP, "nowhere to move");
    snprintf(command, sizeof command, "move %s, ''", region(0));
    assert_refused(command, EINVAL, "name a server");
    assert_string_equal(ask("balancer"), "true\n");
    ask("create u f");
    snprintf(command, sizeof command, "merge_region %s, %s", region(0), region_of("default:u", 0));
    assert_refused(command, EINVAL, "different tables");
    assert_string_equal(ask("get_splits t"), "Total number of splits = 3\nb\nc\n");
}

static void a_snapshot_brings_back_a_table_that_is_gone(void **state UNUSED)
{
    put_letters();
    ask("split t b; snapshot t s; put t later f:q later; disable t; drop t");
    assert_refused("create u f; snapshot u s", EEXIST, "Snapshot already exists: s!");
    assert_values("restore_snapshot s; scan t", "a b ba bb c");
    assert_values("put t a f:q new; delete_snapshot s; get t a VERSIONS => 5", "new a");
    assert_string_equal(ask("get_splits t"), "Total number of splits = 2\nb\n");

    ask("create_namespace shop; create shop:t f; put shop:t r f:q v; snapshot shop:t s");
    assert_refused("disable shop:t; drop shop:t; drop_namespace shop; restore_snapshot s", ENOENT,
                   "Unknown namespace shop!");
    assert_values("create_namespace shop; restore_snapshot s; scan shop:t", "v");
}

static void namespaces_stay_in_order(void **state UNUSED)
{
    assert_string_equal(ask("create_namespace z; create_namespace b; create_namespace a, {k => v}; "
                            "drop_namespace b; list_namespace"),
                        "NAMESPACE\na\ndefault\nz\n3 row(s)\n");
    assert_has(ask("describe_namespace a"), "{NAME => 'a', k => 'v'}");
}

static void a_read_only_table_takes_no_write(void **state UNUSED)
{
    static const char *const writes[] = {"put t r f:q w", "append t r f:q w", "incr t r f:n", "deleteall t r",
                                         "check_and_put t r f:q v w"};
    ask("put t r f:q v; alter t READONLY => true");
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        assert_refused(writes[i], EROFS, "table t is READONLY");
    assert_values("scan t; alter t READONLY => false; put t r f:q w; scan t", "v w");
}

static void the_status_names_the_server_and_its_tasks(void **state UNUSED)
{
    struct loader *loader;
    assert_string_equal(ask("status simple"),
                        "1 servers, 0 dead, 1.0000 average load\nserver local with 1 regions\n");
    assert_int_equal(store_load(scratch->store, "default:t", &(struct load){0}, &loader, &scratch->call), 0);
    assert_has(ask("status detailed"), "\ntask import of t since 1970-01-01T00:16:40\n");
    loader_close(loader);
    assert_null(strstr(ask("status detailed"), "\ntask "));
}

static void a_refused_command_names_the_cause_and_changes_nothing(void **state UNUSED)
{
    static const struct {
        const char *input;
        int code;
        const char *cause;
    } cases[] = {
        {"alter t, {NAME => f, CONFIGURATION => {TTL => 30}}", EINVAL, "TTL is a setting"},
        {"alter t, CONFIGURATION => x", EINVAL, "CONFIGURATION takes pairs"},
        {"alter t, METHOD => delete", EINVAL, "NAME is missing"},
        {"alter t, NAME => f, METHOD => drop", EINVAL, "METHOD takes 'delete'"},
        {"alter t, METHOD => table_att_unset, NAME => colour", EINVAL, "no setting colour to unset"},
        {"alter t, MAX_FILESIZE => -1", EINVAL, "or bytes from "},
        {"alter t, METADATA => {k => \"\\0\"}", EINVAL, "without NUL"},
        {"alter t, NAME => f, TTL => 1.00000000000000000001d", EINVAL, "TTL takes FOREVER"},
        {"create x f {SPLITS => [a]} {SPLITS => [b]}", EINVAL, "SPLITS is given twice"},
        {"create x f SPLITS => [a, b, a]", EINVAL, "the split key 'a' is given twice"},
        {"create x f SPLITS => [a], NUMREGIONS => 2", EINVAL, "give only one of"},
        {"create x f SPLITS_FILE => ''", EINVAL, "takes the name of a file"},
        {"create x f NUMREGIONS => 2, SPLITALGO => Random", EINVAL, "SPLITALGO takes HexStringSplit"},
        {"create_namespace default", EEXIST, "Namespace already exists: default!"},
        {"create_namespace hbase", EINVAL, "kept for HBase's own tables"},
        {"create_namespace shop owner", EINVAL, "properties are pairs"},
        {"delete t r none", EINVAL, "no family 'none'"},
        {"describe_namespace none", ENOENT, "Unknown namespace none!"},
        {"drop_namespace default", EPERM, "always exists"},
        {"get t [r]", EINVAL, "not a list"},
        {"get t r TIMERANGE => [1]", EINVAL, "takes two timestamps"},
        {"get t r TIMESTAMP => 1, TIMERANGE => [1, 2]", EINVAL, "not both"},
        {"get t r VERSIONS => 0", EINVAL, "VERSIONS must be at least 1"},
        {"merge_region [one]", EINVAL, "takes two regions"},
        {"put t r f:q w", EINVAL, "none can be newer"},
        {"restore_snapshot none", ENOENT, "Unknown snapshot none!"},
        {"scan t COLUMNS => none, FILTER => \"KeyOnlyFilter()\"", EINVAL, "no family 'none'"},
        {"scan t FORMATTER => toRoman", EINVAL, "FORMATTER takes toString"},
        {"scan t REVERSED => yes", EINVAL, "REVERSED must be true or false"},
        {"scan t STOPROW => a, ENDROW => b", EINVAL, "another name for STOPROW"},
        {"status replication", EINVAL, "status takes 'summary'"},
    };
    ask("put t r f:q v 9223372036854775806");
    const char *before = schema_of("default:t");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].input, cases[i].code, cases[i].cause);
    assert_string_equal(schema_of("default:t"), before);
    assert_string_equal(ask("list; list_namespace"), "TABLE\nt\n1 row(s)\nNAMESPACE\ndefault\n1 row(s)\n");
    assert_values("scan t", "v");
}

static void listings_match_whole_names(void **state UNUSED)
{
    ask("create_namespace shop, {owner => 'me'}; create shop:t f; create tt f; snapshot t s1; snapshot tt "
        "s2");
    assert_string_equal(ask("list t"), "TABLE\nt\n1 row(s)\n");
    assert_string_equal(ask("list 'shop:.*'"), "TABLE\nshop:t\n1 row(s)\n");
    assert_string_equal(ask("list_namespace s.*; list_namespace_tables shop"),
                        "NAMESPACE\nshop\n1 row(s)\nTABLE\nt\n1 row(s)\n");
    assert_has(ask("describe_namespace shop"), "{NAME => 'shop', owner => 'me'}");
    assert_string_equal(ask("list_table_snapshots tt"),
                        "SNAPSHOT  TABLE + CREATION TIME\n s2 tt (1970-01-01T00:16:40)\n1 row(s)\n");
    assert_refused("list *", EINVAL, "no pattern such as");
    assert_refused("create x {NAME => f, VERSIONS => 1, versions => 2}", EINVAL, "twice");
    assert_refused("drop_namespace shop", ENOTEMPTY, "shop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SESSION_TEST(replies_are_laid_out_as_in_hbase),
        SESSION_TEST(scan_bounds_mean_what_they_do_in_hbase),
        SESSION_TEST(reads_select_columns_and_versions),
        SESSION_TEST(filters_apply_to_get_scan_and_count),
        SESSION_TEST(formatters_show_the_numbers_of_java),
        SESSION_TEST(delete_takes_one_version_and_deleteall_every_one),
        SESSION_TEST(counters_and_appends_reply_with_the_new_value),
        SESSION_TEST(a_checked_put_makes_a_lock_that_expires),
        SESSION_TEST(the_schema_and_the_description_can_be_pasted_back),
        SESSION_TEST(alter_changes_what_it_names_or_nothing),
        SESSION_TEST(split_algorithms_give_the_keys_of_hbase),
        SESSION_TEST(a_splits_file_is_read_only_for_a_trusted_sender),
        SESSION_TEST(regions_are_named_as_they_are_listed),
        SESSION_TEST(a_change_of_regions_that_cannot_be_is_refused),
        SESSION_TEST(a_snapshot_brings_back_a_table_that_is_gone),
        SESSION_TEST(namespaces_stay_in_order),
        SESSION_TEST(a_read_only_table_takes_no_write),
        SESSION_TEST(the_status_names_the_server_and_its_tasks),
        SESSION_TEST(a_refused_command_names_the_cause_and_changes_nothing),
        SESSION_TEST(listings_match_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
