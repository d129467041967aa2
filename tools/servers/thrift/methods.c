/* Describes the structs and methods of Hbase.thrift as tables. The attribute maps, and the fields that only
 * tune HBase (writeToWAL, caching, cacheBlocks, the size of a bloom filter), have no entry and are
 * skipped. */
#include "tools/servers/thrift/methods.h"

#include <stdlib.h>

#define MEMBER(owner, field, label, wire_type, ...)                                                          \
    (&(const struct member){                                                                                 \
        .name = label, .offset = offsetof(struct owner, field), .type = wire_type, __VA_ARGS__})
#define REQUIRED .required = true
#define OPTIONAL .required = false

static const struct shape column_descriptor_shape = {
    .members =
        {
            [1] = MEMBER(column_descriptor, name, "name", WIRE_BYTES, REQUIRED),
            [2] = MEMBER(column_descriptor, versions, "maxVersions", WIRE_I32, OPTIONAL),
            [3] = MEMBER(column_descriptor, compression, "compression", WIRE_BYTES, OPTIONAL),
            [4] = MEMBER(column_descriptor, in_memory, "inMemory", WIRE_BOOL, OPTIONAL),
            [5] = MEMBER(column_descriptor, bloom, "bloomFilterType", WIRE_BYTES, OPTIONAL),
            [8] = MEMBER(column_descriptor, block_cache, "blockCacheEnabled", WIRE_BOOL, OPTIONAL),
            [9] = MEMBER(column_descriptor, ttl_seconds, "timeToLive", WIRE_I32, OPTIONAL),
        },
    .size = sizeof(struct column_descriptor),
    .defaults = &(const struct column_descriptor){.versions = 3,
                                                  .compression = SLICE_LITERAL("NONE"),
                                                  .bloom = SLICE_LITERAL("NONE")},
};

static const struct shape cell_change_shape = {
    .members =
        {
            [1] = MEMBER(cell_change, is_delete, "isDelete", WIRE_BOOL, OPTIONAL),
            [2] = MEMBER(cell_change, column, "column", WIRE_BYTES, REQUIRED),
            [3] = MEMBER(cell_change, value, "value", WIRE_BYTES, OPTIONAL),
        },
    .size = sizeof(struct cell_change),
};

static const struct shape row_change_shape = {
    .members =
        {
            [1] = MEMBER(row_change, row, "row", WIRE_BYTES, REQUIRED),
            [2] = MEMBER(row_change, cells, "mutations", WIRE_LIST, REQUIRED, .shape = &cell_change_shape),
        },
    .size = sizeof(struct row_change),
};

static const struct shape increment_shape = {
    .members =
        {
            [1] = MEMBER(increment, table, "table", WIRE_BYTES, REQUIRED),
            [2] = MEMBER(increment, row, "row", WIRE_BYTES, REQUIRED),
            [3] = MEMBER(increment, column, "column", WIRE_BYTES, REQUIRED),
            [4] = MEMBER(increment, amount, "ammount", WIRE_I64, OPTIONAL),
        },
    .size = sizeof(struct increment),
};

#define ARGUMENT(...) MEMBER(thrift_arguments, __VA_ARGS__)
#define TABLE ARGUMENT(table, "tableName", WIRE_BYTES, REQUIRED)
#define ROW ARGUMENT(row, "row", WIRE_BYTES, REQUIRED)
#define ROWS ARGUMENT(rows, "rows", WIRE_LIST, REQUIRED)
#define COLUMN ARGUMENT(column, "column", WIRE_BYTES, REQUIRED)
#define COLUMNS ARGUMENT(columns, "columns", WIRE_LIST, OPTIONAL)
#define TIMESTAMP ARGUMENT(timestamp, "timestamp", WIRE_I64, REQUIRED)
#define VERSIONS ARGUMENT(count, "numVersions", WIRE_I32, REQUIRED)
#define AMOUNT ARGUMENT(amount, "value", WIRE_I64, OPTIONAL)
#define EXPECTED ARGUMENT(value, "value", WIRE_BYTES, OPTIONAL)
#define TABLE_OR_REGION ARGUMENT(value, "tableNameOrRegionName", WIRE_BYTES, REQUIRED)
#define START ARGUMENT(row, "startRow", WIRE_BYTES, OPTIONAL)
#define STOP ARGUMENT(stop, "stopRow", WIRE_BYTES, OPTIONAL)
#define PREFIX ARGUMENT(prefix, "startAndPrefix", WIRE_BYTES, REQUIRED)
#define SCANNER ARGUMENT(scanner, "id", WIRE_I32, REQUIRED)
#define ROW_COUNT ARGUMENT(count, "nbRows", WIRE_I32, REQUIRED)
#define FAMILIES ARGUMENT(families, "columnFamilies", WIRE_LIST, OPTIONAL, .shape = &column_descriptor_shape)
#define MUTATION ARGUMENT(cell_change, "mput", WIRE_STRUCT, REQUIRED, .shape = &cell_change_shape)
#define MUTATIONS ARGUMENT(cell_changes, "mutations", WIRE_LIST, REQUIRED, .shape = &cell_change_shape)
#define BATCHES ARGUMENT(row_changes, "rowBatches", WIRE_LIST, REQUIRED, .shape = &row_change_shape)
#define INCREMENTS ARGUMENT(increments, "increments", WIRE_LIST, REQUIRED, .shape = &increment_shape)

/* This describes a struct whose fields count as arguments of the method itself. */
#define FLATTENED(label, ...)                                                                                \
    (&(const struct member){.name = label,                                                                   \
                            .type = WIRE_STRUCT,                                                             \
                            REQUIRED,                                                                        \
                            .shape = &(const struct shape){.members = {[1] = __VA_ARGS__}}})
#define INCREMENT FLATTENED("increment", TABLE, ROW, COLUMN, AMOUNT)
#define APPEND FLATTENED("append", TABLE, ROW, COLUMNS, ARGUMENT(values, "values", WIRE_LIST, OPTIONAL))
#define SCAN                                                                                                 \
    FLATTENED("scan", START, STOP, ARGUMENT(timestamp, "timestamp", WIRE_I64, OPTIONAL), COLUMNS, NULL,      \
              ARGUMENT(filter, "filterString", WIRE_BYTES, OPTIONAL),                                        \
              ARGUMENT(cells_per_result, "batchSize", WIRE_I32, OPTIONAL),                                   \
              ARGUMENT(sorted, "sortColumns", WIRE_BOOL, OPTIONAL),                                          \
              ARGUMENT(reversed, "reversed", WIRE_BOOL, OPTIONAL))

#define CHECKS METHOD_THROWS_ILLEGAL_ARGUMENT

/* The methods are sorted as strcmp orders them, for bsearch. */
static const struct thrift_method methods[] = {
    {"append", thrift_append, 0, {[1] = APPEND}},
    {"atomicIncrement", thrift_atomic_increment, CHECKS, {[1] = TABLE, ROW, COLUMN, AMOUNT}},
    {"checkAndPut", thrift_check_and_put, CHECKS, {[1] = TABLE, ROW, COLUMN, [5] = EXPECTED, MUTATION}},
    {"compact", thrift_compact, 0, {[1] = TABLE_OR_REGION}},
    {"createTable", thrift_create_table, CHECKS, {[1] = TABLE, FAMILIES}},
    {"deleteAll", thrift_delete, 0, {[1] = TABLE, ROW, COLUMN}},
    {"deleteAllRow", thrift_delete, 0, {[1] = TABLE, ROW}},
    {"deleteAllRowTs", thrift_delete, 0, {[1] = TABLE, ROW, TIMESTAMP}},
    {"deleteAllTs", thrift_delete, 0, {[1] = TABLE, ROW, COLUMN, TIMESTAMP}},
    {"deleteTable", thrift_delete_table, 0, {[1] = TABLE}},
    {"disableTable", thrift_disable_table, 0, {[1] = TABLE}},
    {"enableTable", thrift_enable_table, 0, {[1] = TABLE}},
    {"get", thrift_get_cells, 0, {[1] = TABLE, ROW, COLUMN}},
    {"getClusterId", thrift_cluster_id, METHOD_THROWS_NOTHING, {0}},
    {"getColumnDescriptors", thrift_column_descriptors, 0, {[1] = TABLE}},
    {"getRegionInfo", thrift_region_info, 0, {[1] = ROW}},
    {"getRow", thrift_get_row, 0, {[1] = TABLE, ROW}},
    {"getRowTs", thrift_get_row, 0, {[1] = TABLE, ROW, TIMESTAMP}},
    {"getRowWithColumns", thrift_get_row, 0, {[1] = TABLE, ROW, COLUMNS}},
    {"getRowWithColumnsTs", thrift_get_row, 0, {[1] = TABLE, ROW, COLUMNS, TIMESTAMP}},
    {"getRows", thrift_get_rows, 0, {[1] = TABLE, ROWS}},
    {"getRowsTs", thrift_get_rows, 0, {[1] = TABLE, ROWS, TIMESTAMP}},
    {"getRowsWithColumns", thrift_get_rows, 0, {[1] = TABLE, ROWS, COLUMNS}},
    {"getRowsWithColumnsTs", thrift_get_rows, 0, {[1] = TABLE, ROWS, COLUMNS, TIMESTAMP}},
    {"getTableNames", thrift_table_names, 0, {0}},
    {"getTableNamesWithIsTableEnabled", thrift_table_states, 0, {0}},
    {"getTableRegions", thrift_table_regions, 0, {[1] = TABLE}},
    {"getThriftServerType", thrift_server_type, METHOD_THROWS_NOTHING, {0}},
    {"getVer", thrift_get_cells, 0, {[1] = TABLE, ROW, COLUMN, VERSIONS}},
    {"getVerTs", thrift_get_cells, 0, {[1] = TABLE, ROW, COLUMN, TIMESTAMP, VERSIONS}},
    {"increment", thrift_increment, 0, {[1] = INCREMENT}},
    {"incrementRows", thrift_increment_rows, 0, {[1] = INCREMENTS}},
    {"isTableEnabled", thrift_is_table_enabled, 0, {[1] = TABLE}},
    {"majorCompact", thrift_major_compact, 0, {[1] = TABLE_OR_REGION}},
    {"mutateRow", thrift_mutate_row, CHECKS, {[1] = TABLE, ROW, MUTATIONS}},
    {"mutateRowTs", thrift_mutate_row, CHECKS, {[1] = TABLE, ROW, MUTATIONS, TIMESTAMP}},
    {"mutateRows", thrift_mutate_rows, CHECKS, {[1] = TABLE, BATCHES}},
    {"mutateRowsTs", thrift_mutate_rows, CHECKS, {[1] = TABLE, BATCHES, TIMESTAMP}},
    {"scannerClose", thrift_scanner_close, CHECKS, {[1] = SCANNER}},
    {"scannerGet", thrift_scanner_get, CHECKS, {[1] = SCANNER}},
    {"scannerGetList", thrift_scanner_get, CHECKS, {[1] = SCANNER, ROW_COUNT}},
    {"scannerOpen", thrift_scanner_open, 0, {[1] = TABLE, START, COLUMNS}},
    {"scannerOpenTs", thrift_scanner_open, 0, {[1] = TABLE, START, COLUMNS, TIMESTAMP}},
    {"scannerOpenWithPrefix", thrift_scanner_open, 0, {[1] = TABLE, PREFIX, COLUMNS}},
    {"scannerOpenWithScan", thrift_scanner_open, 0, {[1] = TABLE, SCAN}},
    {"scannerOpenWithStop", thrift_scanner_open, 0, {[1] = TABLE, START, STOP, COLUMNS}},
    {"scannerOpenWithStopTs", thrift_scanner_open, 0, {[1] = TABLE, START, STOP, COLUMNS, TIMESTAMP}},
};

static int compare_name(const void *name, const void *method)
{
    return strcmp(name, ((const struct thrift_method *)method)->name);
}

const struct thrift_method *thrift_method_find(const char *name)
{
    return bsearch(name, methods, COUNT_OF(methods), sizeof methods[0], compare_name);
}

int thrift_method_decode(const struct thrift_method *method, struct slice body, bool compact,
                         struct thrift_arguments *args, struct arena *arena, struct error *err)
{
    *args = (struct thrift_arguments){.timestamp = NEVER, .count = 1};
    return thrift_decode_struct(body, compact, method->arguments, args, arena, err);
}
