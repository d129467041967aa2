/* The different qualifiers in some rows of one family, as long as they are few. A store file lists its own,
 * so that a table's columns are known without reading its rows. */
#pragma once

#include "engine/lsm/types/coding.h"

#define QUALIFIER_SET_MAX 256
#define QUALIFIER_SET_BYTES (16 * KIB)

/* Zero is an empty set. */
struct qualifier_set {
    struct buffer strings; /* in their order of arrival, coded as in a file */
    uint32_t count;
    bool incomplete;                       /* there were too many, or some could not be learnt */
    uint16_t slots[2 * QUALIFIER_SET_MAX]; /* by open addressing: 1 + a place in `strings`, or 0 */
};

void qualifier_set_add(struct qualifier_set *set, struct slice qualifier);

/* Adds all of another set's `strings`, which may be malformed. */
void qualifier_set_add_strings(struct qualifier_set *set, struct slice strings);
