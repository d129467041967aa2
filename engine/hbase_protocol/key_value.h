/* Cells as HBase encodes them. A cell block is a series of such cells.
 *
 *   cell    i32 length of the rest | i32 key length | i32 value length | key | value | [i16 length, tags]
 *   key     i16 length, row | u8 length, family | qualifier | i64 timestamp | u8 type
 *   tag     i16 length of the rest | u8 type | bytes */
#pragma once

#include "engine/hbase_protocol/wire.h"

enum cell_type {
    CELL_PUT = 4,
    CELL_DELETE_VERSION = 8,
    CELL_DELETE_FAMILY_VERSION = 10,
    CELL_DELETE_COLUMN = 12,
    CELL_DELETE_FAMILY = 14,
};

struct key_value {
    struct slice row;
    struct cell cell;
    enum cell_type type;
    struct slice lineage; /* our own tag: see lineage.h */
    /* These tags are only read. A server takes them from no user but a superuser. */
    struct slice grants; /* the permissions on this very cell, as HBase packs them */
    bool labelled;       /* it has a visibility label */
};

struct marks {
    struct key_value *items;
    size_t count;
};

/* What a cell takes beyond its row, family, qualifier, value and lineage, at most. */
#define KEY_VALUE_OVERHEAD 48

void key_value_add(struct buffer *block, const struct key_value *pair);

/* Takes the first cell off the block, and borrows from it. */
MUST_CHECK int key_value_take(struct slice *block, struct key_value *out, struct error *err);

/* Decodes all the cells of a block, which they borrow from. */
MUST_CHECK int marks_of(struct slice block, struct arena *arena, struct marks *out, struct error *err);

/* Orders by row and column alone. */
int key_value_compare_column(const struct key_value *a, const struct key_value *b);

/* Changes the timestamp of a cell that was taken from a block that we own. Its TTL stays. */
void key_value_restamp(const struct key_value *pair, int64_t timestamp);

static inline struct column column_of(const struct key_value *pair)
{
    return (struct column){pair->cell.family, pair->cell.qualifier, SCOPE_COLUMN};
}

/* A cell without a value, such as a marker. */
static inline struct key_value bare_key(struct slice row, const struct column *column, enum cell_type type,
                                        int64_t timestamp)
{
    return (struct key_value){
        row, {column->family, column->qualifier, .timestamp = timestamp, .expires = NEVER}, .type = type};
}
