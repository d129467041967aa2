/* HBase's own filters, as messages. They live in the arena, and arena_check tells whether they are whole. */
#pragma once

#include "engine/filter/filter.h"
#include "engine/hbase_protocol/wire.h"

#define JUNCTION_MAX 80

enum junction_kind {
    JUNCTION_AND = 1, /* from left to right: a filter sees only the cells that those before it passed */
    JUNCTION_OR = 2,
};

/* Filters being gathered. */
struct junction {
    enum junction_kind kind;
    size_t count;
    Pb__JavaObject filters[JUNCTION_MAX];
};

void junction_add(struct junction *junction, Pb__JavaObject filter);

/* It must not be empty. */
Pb__JavaObject junction_filter(struct junction *junction, struct arena *arena);

/* The same for a field of a message: NULL if it is empty. */
Pb__JavaObject *junction_field(struct junction *junction, struct arena *arena);

/* HBase's number for a relation other than RELATION_ANY. */
uint32_t wire_relation(enum relation relation);
Pb__JavaObject binary_comparator(struct slice operand, struct arena *arena);

Pb__JavaObject family_is(struct slice family, struct arena *arena);
Pb__JavaObject timestamp_among(const int64_t *timestamps, size_t count, struct arena *arena);
Pb__JavaObject first_cell(void);
Pb__JavaObject first_column_once(struct arena *arena);
Pb__JavaObject lengths_for_values(struct arena *arena); /* as 4 bytes; it also drops the tags */

/* What such a length stands for: a value without its data. */
struct slice value_of_length(struct slice length);

/* Drops a row in which `inner` drops any cell. */
Pb__JavaObject every_cell(Pb__JavaObject inner, struct arena *arena);

/* Passes the whole row if the column's newest value is `value`. With no column, it passes the cells that have
 * that value. Of a value that a MOB family has flushed, it can compare only the length. */
Pb__JavaObject value_is(const struct column *column, struct slice value, struct arena *arena);

/* The first visits every cell of a row. The others seek, and a seek from a cell with the empty qualifier can
 * pass over the family's delete markers, which lie there; so a read must let that qualifier through too. */
Pb__JavaObject qualifier_is(struct slice qualifier, struct arena *arena);
Pb__JavaObject seek_qualifier(struct slice qualifier, struct arena *arena);
Pb__JavaObject seek_qualifiers(struct key_range range, struct arena *arena);

/* Adds filters that pass all that `filter` passes, for those of its operands where that is sure. */
void junction_push_down(struct junction *all, const struct filter *filter, const struct selection *selection,
                        struct arena *arena);
