/* A bounded set of the qualifiers that occur in some rows of one family. Each store file contains such a set,
 * so that a table's columns are known without reading its rows. */
#pragma once

#include "engine/lsm/types/coding.h"

#define QUALIFIER_SET_MAX 256
#define QUALIFIER_SET_BYTES (16 * KIB)

/* A zeroed set is empty. */
struct qualifier_set {
    struct buffer strings; /* The qualifiers in their order of arrival, encoded as in a file. */
    uint32_t count;
    bool incomplete; /* There were too many qualifiers, or some could not be read. */
    /* A hash table with open addressing. A slot holds 1 + an offset in `strings`, or 0. */
    uint16_t slots[2 * QUALIFIER_SET_MAX];
};

void qualifier_set_add(struct qualifier_set *set, struct slice qualifier);

/* Adds all of another set's `strings`, which may be malformed. */
void qualifier_set_add_strings(struct qualifier_set *set, struct slice strings);
