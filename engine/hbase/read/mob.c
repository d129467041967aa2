#include "engine/hbase/read/mob.h"

#include "engine/hbase/locate/multi.h"
#include "engine/hbase_protocol/server_filter.h"

/* A reference is a 4-byte length and a file name. Since HBase 2.5 the region's name is appended to it. */
#define OLD_REFERENCE_BYTES 76
#define REFERENCE_BYTES 109

#define CELLS_A_CALL 16 /* The limit is low because each value may be megabytes long. */

struct correction {
    struct rpc_context *rpc;
    const char *table;
    struct table_rules rules; /* `rules.table` is NULL until the rules are first needed. */
    struct arena arena;       /* This holds the rules. */
    size_t count;
    struct cell *cells[CELLS_A_CALL];
    struct slice keys[CELLS_A_CALL];
};

static bool may_be_reference(struct correction *correction, const struct cell *cell)
{
    if ((cell->value.len != REFERENCE_BYTES && cell->value.len != OLD_REFERENCE_BYTES) ||
        slice_is(cell->family, SCRATCH_FAMILY))
        return false;
    struct table_rules *rules = &correction->rules;
    if (!rules->table)
        *rules = table_rules_for_reading(correction->rpc, correction->table, &correction->arena);
    return rules->hidden || table_rules_family(rules, cell->family)->mob;
}

static int read_sizes(struct correction *correction)
{
    struct arena arena = {0};
    Pb__Get gets[CELLS_A_CALL];
    Pb__JavaObject filters[CELLS_A_CALL];
    for (size_t i = 0; i < correction->count; i++) {
        const struct cell *cell = correction->cells[i];
        const struct column column = {cell->family, cell->qualifier, SCOPE_COLUMN};
        filters[i] = server_filter_timestamps(&cell->timestamp, 1, &arena);
        gets[i] = get_of_columns(&column, 1, 1, &arena);
        gets[i].row = wire_bytes(correction->keys[i]);
        gets[i].filter = &filters[i];
    }
    struct action_result *results;
    int rc = multi_read(correction->rpc, correction->table, gets, correction->count, &arena, &results);
    for (size_t i = 0; rc == 0 && i < correction->count; i++) {
        struct key_value whole;
        if (results[i].cells.len > 0 &&
            (rc = key_value_take(&results[i].cells, &whole, correction->rpc->err)) == 0)
            correction->cells[i]->value.len = whole.cell.value.len;
    }
    correction->count = 0;
    arena_free(&arena);
    return rc;
}

int mob_correct_sizes(struct rpc_context *rpc, const char *table, const struct row *rows, size_t count)
{
    struct correction correction = {.rpc = rpc, .table = table};
    int rc = 0;
    for (size_t at = 0; rc == 0 && at < count; at++) {
        const struct row *row = &rows[at];
        for (size_t i = 0; rc == 0 && i < row->count; i++) {
            if (!may_be_reference(&correction, &row->cells[i]))
                continue;
            correction.keys[correction.count] = row->key;
            correction.cells[correction.count++] = (struct cell *)&row->cells[i];
            if (correction.count == CELLS_A_CALL)
                rc = read_sizes(&correction);
        }
    }
    if (rc == 0 && correction.count > 0)
        rc = read_sizes(&correction);
    arena_free(&correction.arena);
    return rc;
}
