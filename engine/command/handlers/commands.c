#include "engine/command/handlers/commands.h"

#include "engine/base/escape.h"
#include "engine/base/text/suggest.h"
#include "engine/command/handlers/handlers.h"
#include "engine/command/handlers/row_printer.h"

/* Lookup is a linear search, so the frequent data commands come first. */
static const struct command commands[] = {
    {"put", "Data", command_put, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_QUEUES, 3, 5,
     "TABLE, ROW, COLUMN, VALUE[, TIMESTAMP][, {TTL => MS}]",
     "Writes a version of a cell. Without a timestamp it becomes the newest. A TTL is milliseconds, or a "
     "time such as '15m'.",
     "put 'users', 'alice', 'info:email', 'a@example.org'\n"
     "put users bob info:token \"\\x00\\xFF\" TTL => '15m'"},
    {"get", "Data", command_read_rows, .variant = PRINT_GET, COMMAND_ON_TABLE, 1, ANY_NUMBER,
     "TABLE, ROW[, COLUMN...][, {OPTIONS}]",
     "Shows a row, or some of its columns and families. The options are COLUMN or COLUMNS, TIMESTAMP, "
     "TIMERANGE => [FROM, BEFORE], VERSIONS, FILTER, MAXLENGTH (of a value, in bytes) and FORMATTER. A "
     "column such as 'f:q:toLong' has a formatter of its own.",
     "get 'users', 'alice'\n"
     "get 'users', 'alice', {COLUMN => 'info:email', VERSIONS => 3}"},
    {"scan", "Data", command_read_rows, .variant = PRINT_SCAN, COMMAND_ON_TABLE | COMMAND_STREAMS, 0,
     ANY_NUMBER, "TABLE[, {OPTIONS}]",
     "Shows rows in key order. It takes the options of get, and STARTROW (included), STOPROW (not included), "
     "ROWPREFIXFILTER (in place of both), LIMIT (in rows) and REVERSED, with which STARTROW is the high end. "
     "CACHE, CACHE_BLOCKS and BATCH have no effect.",
     "scan 'users', {ROWPREFIXFILTER => 'a', COLUMNS => ['info'], LIMIT => 10}\n"
     "scan 'users', FILTER => \"ValueFilter(=, 'substring:example')\""},
    {"count", "Data", command_read_rows, .variant = PRINT_COUNT, COMMAND_ON_TABLE, 0, ANY_NUMBER,
     "TABLE[, INTERVAL][, {OPTIONS}]",
     "Counts rows, with a line of progress for every INTERVAL of them (1000). INTERVAL => 0 shows only the "
     "total, and is faster. It takes the options of scan.",
     "count 'users', INTERVAL => 0"},
    {"delete", "Data", command_delete, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_QUEUES, 2, 3,
     "TABLE, ROW, COLUMN[, TIMESTAMP]",
     "Removes one version, by default the newest; the one before it shows again. With a family for COLUMN, "
     "it removes that family's versions at TIMESTAMP.",
     "delete 'users', 'bob', 'info:token'"},
    {"deleteall", "Data", command_deleteall, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_QUEUES, 1,
     3, "TABLE, ROW[, COLUMN[, TIMESTAMP]]",
     "Removes every version of a row, a family or a column, or those up to and including TIMESTAMP. '' or "
     "nil for "
     "COLUMN is the whole row. {ROWPREFIXFILTER => PREFIX} for ROW does so in each row with that prefix, one "
     "after another.",
     "deleteall 'users', 'bob'\n"
     "deleteall 'users', {ROWPREFIXFILTER => 'guest-'}"},
    {"incr", "Data", command_advance_counter, .variant = OPERATION_INCREMENT,
     COMMAND_CHANGES | COMMAND_ON_TABLE, 2, 4, "TABLE, ROW, COLUMN[, N][, {TTL => MS}]",
     "Adds N, or 1, to a counter of 8 bytes, atomically. A cell that holds text is refused: use add.",
     "incr 'users', 'alice', 'info:logins'"},
    {"get_counter", "Data", command_get_counter, .flags = COMMAND_ON_TABLE, 2, 2, "TABLE, ROW, COLUMN",
     "Shows a counter that incr keeps.", "get_counter 'users', 'alice', 'info:logins'"},
    {"add", "Data", command_advance_counter, .variant = OPERATION_ADD, COMMAND_CHANGES | COMMAND_ON_TABLE, 2,
     4, "TABLE, ROW, COLUMN[, N][, {TTL => MS}]",
     "Adds N, or 1, to a number kept as decimal text, atomically, so that cat can read it.",
     "add 'users', 'alice', 'info:points', 25"},
    {"append", "Data", command_append, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE, 3, 4,
     "TABLE, ROW, COLUMN, VALUE[, {TTL => MS}]",
     "Writes the newest value with VALUE after it as a new version, atomically.",
     "append 'users', 'alice', 'info:tags', ' admin'"},
    {"check_and_put", "Data", command_check_and_apply, .variant = OPERATION_PUT,
     COMMAND_CHANGES | COMMAND_ON_TABLE, 4, 6,
     "TABLE, ROW, COLUMN, EXPECTED, VALUE[, TIMESTAMP][, {TTL => MS}]",
     "Puts VALUE only if the cell holds EXPECTED, a final newline aside; or with nil, only if there is no "
     "cell. Otherwise it fails with ECANCELED.",
     "check_and_put 'users', 'alice', 'info:lock', nil, 'host1', {TTL => '10m'}"},
    {"check_and_delete", "Data", command_check_and_apply, .variant = OPERATION_DELETE,
     COMMAND_CHANGES | COMMAND_ON_TABLE, 3, 3, "TABLE, ROW, COLUMN, EXPECTED",
     "Removes every version of the cell, only if it holds EXPECTED, a final newline aside. Otherwise it "
     "fails with ECANCELED.",
     "check_and_delete 'users', 'alice', 'info:lock', 'host1'"},
    {"create", "Tables", command_create, .flags = COMMAND_CHANGES, 2, ANY_NUMBER,
     "TABLE, FAMILY...[, {TABLE_SETTINGS}]",
     "Creates a table. A FAMILY is a name, or {NAME => name} with any of VERSIONS, MIN_VERSIONS, TTL "
     "(seconds, or a time such as '7d'), COMPRESSION, BLOOMFILTER, BLOCKSIZE, BLOCKCACHE and IN_MEMORY. The "
     "table takes SPLITS, SPLITS_FILE, NUMREGIONS with SPLITALGO, MAX_FILESIZE, MEMSTORE_FLUSHSIZE, "
     "DURABILITY, READONLY, COMPACTION_ENABLED, SPLIT_ENABLED and CONFIGURATION.",
     "create 'notes', 'text'\n"
     "create 'orders', {NAME => 'o', VERSIONS => 10, TTL => '30d'}, SPLITS => ['g', 'p']"},
    {"alter", "Tables", command_alter, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE, 1, ANY_NUMBER,
     "TABLE, CHANGE...",
     "Adds or changes families and changes the table's settings, written as for create; what is not named "
     "stays. 'delete' => FAMILY removes a family with its data, and {METHOD => 'table_att_unset', NAME => "
     "SETTING} restores a default. The table may be enabled.",
     "alter 'notes', {NAME => 'meta', VERSIONS => 5}, DURABILITY => 'FSYNC_WAL'\n"
     "alter 'notes', 'delete' => 'meta'"},
    {"alter_async", "Tables", command_alter, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE, 1, ANY_NUMBER,
     "TABLE, CHANGE...", "The same as alter. It too returns only when the change is made.",
     "alter_async 'notes', {NAME => 'text', VERSIONS => 2}"},
    {"alter_status", "Tables", command_alter_status, .flags = COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Reports all regions as updated, since an alter here returns only when they are. It does not wait for "
     "another client of a cluster.",
     "alter_status 'users'"},
    {"describe", "Tables", command_describe, .flags = COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Shows a table's state and settings. What it prints for a family can be pasted into create. Its short "
     "name is desc.",
     "describe 'users'"},
    {"list", "Tables", command_list, .flags = 0, 0, 1, "[PATTERN]",
     "Lists the tables, or those whose whole name matches a regular expression.", "list 'u.*'"},
    {"exists", "Tables", command_exists, .flags = COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Tells whether the table exists. It succeeds either way.", "exists 'users'"},
    {"disable", "Tables", command_change_state, .variant = ADMIN_DISABLE_TABLE,
     COMMAND_CHANGES | COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Closes a table to reads and writes, which then fail with EBUSY.", "disable 'orders'"},
    {"enable", "Tables", command_change_state, .variant = ADMIN_ENABLE_TABLE,
     COMMAND_CHANGES | COMMAND_ON_TABLE, 0, 0, "TABLE", "Opens a disabled table again.", "enable 'orders'"},
    {"is_enabled", "Tables", command_test_state, .variant = true, COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Prints true or false.", "is_enabled 'orders'"},
    {"is_disabled", "Tables", command_test_state, .variant = false, COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Prints true or false.", "is_disabled 'orders'"},
    {"drop", "Tables", command_change_state, .variant = ADMIN_DROP_TABLE, COMMAND_CHANGES | COMMAND_ON_TABLE,
     0, 0, "TABLE", "Removes a disabled table with all its data.", "disable 'notes'; drop 'notes'"},
    {"disable_all", "Tables", command_ask_about_all, .variant = ADMIN_DISABLE_TABLE,
     COMMAND_CHANGES | COMMAND_ASKS, 1, 1, "PATTERN",
     "Lists the tables whose whole name matches a regular expression, and disables them if the next line is "
     "y.",
     "disable_all 'ord.*'\ny"},
    {"enable_all", "Tables", command_ask_about_all, .variant = ADMIN_ENABLE_TABLE,
     COMMAND_CHANGES | COMMAND_ASKS, 1, 1, "PATTERN",
     "Lists the tables that match, and enables them if the next line is y.", "enable_all 'ord.*'\ny"},
    {"drop_all", "Tables", command_ask_about_all, .variant = ADMIN_DROP_TABLE, COMMAND_CHANGES | COMMAND_ASKS,
     1, 1, "PATTERN",
     "Lists the tables that match, and drops them if the next line is y. It fails if one is enabled, after "
     "dropping the others.",
     "drop_all 'test_.*'\ny"},
    {"truncate", "Tables", command_truncate, .variant = false, COMMAND_CHANGES | COMMAND_ON_TABLE, 0, 0,
     "TABLE", "Removes every row, and leaves one region and the table enabled.", "truncate 'orders'"},
    {"truncate_preserve", "Tables", command_truncate, .variant = true, COMMAND_CHANGES | COMMAND_ON_TABLE, 0,
     0, "TABLE", "Removes every row, and keeps the regions.", "truncate_preserve 'orders'"},
    {"clone_table_schema", "Tables", command_clone_table_schema, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE,
     1, 2, "TABLE, NEW_TABLE[, KEEP_SPLITS]",
     "Creates an empty table with the same settings and, unless KEEP_SPLITS is false, the same regions.",
     "clone_table_schema 'users', 'guests'"},
    {"create_namespace", "Namespaces", command_create_namespace, .flags = COMMAND_CHANGES, 1, 2,
     "NAMESPACE[, {PROPERTIES}]", "Creates a namespace. Its tables go by NAMESPACE:TABLE.",
     "create_namespace 'shop'"},
    {"alter_namespace", "Namespaces", command_alter_namespace, .flags = COMMAND_CHANGES, 2, ANY_NUMBER,
     "NAMESPACE, CHANGE...", "Sets or removes properties of a namespace.",
     "alter_namespace 'shop', {METHOD => 'set', 'team' => 'sales'}\n"
     "alter_namespace 'shop', {METHOD => 'unset', NAME => 'team'}"},
    {"describe_namespace", "Namespaces", command_describe_namespace, .flags = 0, 1, 1, "NAMESPACE",
     "Shows a namespace's properties.", "describe_namespace 'shop'"},
    {"list_namespace", "Namespaces", command_list_namespace, .flags = 0, 0, 1, "[PATTERN]",
     "Lists the namespaces, or those whose whole name matches a regular expression.", "list_namespace"},
    {"list_namespace_tables", "Namespaces", command_list_namespace_tables, .flags = 0, 1, 1, "NAMESPACE",
     "Lists a namespace's tables.", "list_namespace_tables 'shop'"},
    {"drop_namespace", "Namespaces", command_drop_namespace, .flags = COMMAND_CHANGES, 1, 1, "NAMESPACE",
     "Removes a namespace that has no tables.", "drop_namespace 'shop'"},
    {"flush", "Storage", command_rewrite_files, .variant = ADMIN_FLUSH,
     COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_OR_REGION, 0, 1, "TABLE_OR_REGION[, FAMILY]",
     "Writes what is buffered in memory to store files.", "flush 'users'"},
    {"compact", "Storage", command_rewrite_files, .variant = ADMIN_COMPACT,
     COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_OR_REGION, 0, 1, "TABLE_OR_REGION[, FAMILY]",
     "Merges some store files into fewer.", "compact 'users'"},
    {"major_compact", "Storage", command_rewrite_files, .variant = ADMIN_MAJOR_COMPACT,
     COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_OR_REGION, 0, 1, "TABLE_OR_REGION[, FAMILY]",
     "Rewrites each family of each region as one file, which gives back the space of deleted and expired "
     "data. It returns when that is done.",
     "major_compact 'users', 'info'"},
    {"split", "Storage", command_split, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE | COMMAND_OR_REGION, 0, 1,
     "TABLE_OR_REGION[, ROW]",
     "Cuts a region in two so that ROW begins the second, or cuts each region at its middle.",
     "split 'users', 'm'"},
    {"merge_region", "Storage", command_merge_region, .flags = COMMAND_CHANGES, 1, 3, "REGION, REGION",
     "Joins two neighbouring regions, named as list_regions names them.",
     "merge_region 'REGION1', 'REGION2'"},
    {"list_regions", "Storage", command_list_regions, .flags = COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Lists a table's regions with their keys, sizes and servers, as its .regions file does.",
     "list_regions 'users'"},
    {"locate_region", "Storage", command_locate_region, .flags = COMMAND_ON_TABLE, 1, 1, "TABLE, ROW",
     "Shows the region in which a row belongs.", "locate_region 'users', 'alice'"},
    {"get_splits", "Storage", command_get_splits, .flags = COMMAND_ON_TABLE, 0, 0, "TABLE",
     "Shows the number of regions, and the keys between them.", "get_splits 'users'"},
    {"snapshot", "Snapshots", command_snapshot, .flags = COMMAND_CHANGES | COMMAND_ON_TABLE, 1, 2,
     "TABLE, SNAPSHOT",
     "Keeps the table as it is now, without copying its files. SKIP_FLUSH is accepted, and has no effect.",
     "snapshot 'users', 'monday'"},
    {"list_snapshots", "Snapshots", command_list_snapshots, .flags = 0, 0, 1, "[PATTERN]",
     "Lists the snapshots, or those whose whole name matches a regular expression.", "list_snapshots"},
    {"list_table_snapshots", "Snapshots", command_list_table_snapshots, .flags = 0, 0, 2,
     "TABLE_PATTERN[, PATTERN]", "Lists the snapshots of the tables that match.",
     "list_table_snapshots 'users'"},
    {"clone_snapshot", "Snapshots", command_clone_snapshot, .flags = COMMAND_CHANGES, 2, 2,
     "SNAPSHOT, NEW_TABLE", "Creates a table with a snapshot's settings and data.",
     "clone_snapshot 'monday', 'users_on_monday'"},
    {"restore_snapshot", "Snapshots", command_use_snapshot, .variant = ADMIN_RESTORE_SNAPSHOT,
     COMMAND_CHANGES, 1, 1, "SNAPSHOT",
     "Puts the snapshot's table back as it was, under the name that it had then. Disable the table of that "
     "name first; if there is none, it is made.",
     "disable 'users'; restore_snapshot 'monday'; enable 'users'"},
    {"delete_snapshot", "Snapshots", command_use_snapshot, .variant = ADMIN_DELETE_SNAPSHOT, COMMAND_CHANGES,
     1, 1, "SNAPSHOT", "Removes a snapshot. Its clones stay.", "delete_snapshot 'monday'"},
    {"balancer", "Cluster", command_balancer, .flags = COMMAND_CHANGES, 0, 0, "",
     "Asks a cluster to spread its regions evenly over its servers.", "balancer"},
    {"move", "Cluster", command_move, .flags = COMMAND_CHANGES, 1, 2, "REGION[, SERVER]",
     "Moves a region of a cluster to a server, named as by status 'simple', or to any other.",
     "move 'REGION1', 'host1,16020,1714558830123'"},
    {"status", "Other", command_status, .flags = 0, 0, 1, "['summary' | 'simple' | 'detailed']",
     "Shows how many servers there are. 'simple' names them, and 'detailed' adds what .status shows.",
     "status 'detailed'"},
    {"version", "Other", command_version, .flags = 0, 0, 0, "",
     "Shows the release of cellfs and of the store.", "version"},
    {"whoami", "Other", command_whoami, .flags = 0, 0, 0, "",
     "Shows your user name, or on a cluster that of the user as whom the mount connects.", "whoami"},
    {"show_filters", "Other", command_show_filters, .flags = 0, 0, 0, "",
     "Lists the filters that FILTER takes, with their arguments.", "show_filters"},
    {"help", "Other", command_help, .flags = 0, 0, 1, "[COMMAND]", "Lists the commands, or explains one.",
     "help 'scan'"},
    {"table_help", "Other", command_table_help, .flags = 0, 0, 0, "",
     "Explains how to work on one table without naming it.", "table_help"},
    {"exit", "Other", command_exit, .flags = COMMAND_EXITS, 0, 1, "[STATUS]",
     "Ends the shell or the script, with that status or 0; nothing after it runs. Its other name is quit.",
     "exit"},
};

static const struct {
    const char *alias;
    const char *name;
} aliases[] = {{"desc", "describe"}, {"quit", "exit"}};

const struct command *command_at(size_t index)
{
    return index < COUNT_OF(commands) ? &commands[index] : NULL;
}

const struct command *command_find(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (slice_is(name, aliases[i].alias))
            name = slice_of(aliases[i].name);
    for (size_t i = 0; name.len > 0 && i < COUNT_OF(commands); i++)
        if (name.data[0] == (uint8_t)commands[i].name[0] && slice_is(name, commands[i].name))
            return &commands[i];
    return NULL;
}

int command_unknown(struct slice name, struct error *err)
{
    struct suggestion nearest = {.word = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        suggestion_consider(&nearest, commands[i].name);
    if (nearest.best)
        return error_set(err, -EINVAL, "unknown command '%s'; did you mean %s?", SHOWN(name), nearest.best);
    return error_set(err, -EINVAL, "unknown command '%s'; `help` lists them", SHOWN(name));
}
