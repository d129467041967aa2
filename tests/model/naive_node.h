/* The tree that naive_draw.c makes and naive_filter.c evaluates. */
#pragma once

#include "tests/model/naive_filter.h"

enum naive_kind {
    NAIVE_AND,
    NAIVE_OR,
    NAIVE_SKIP,
    NAIVE_WHILE,
    NAIVE_KEY_ONLY,
    NAIVE_FIRST_KEY,
    NAIVE_PREFIX,
    NAIVE_STOP,
    NAIVE_PAGE,
    NAIVE_ROW,
    NAIVE_FAMILY,
    NAIVE_QUALIFIER,
    NAIVE_VALUE,
    NAIVE_COLUMN_PREFIX,
    NAIVE_COLUMN_PREFIXES,
    NAIVE_COLUMN_RANGE,
    NAIVE_COLUMN_COUNT,
    NAIVE_COLUMN_PAGE,
    NAIVE_TIMESTAMPS,
    NAIVE_COLUMN_VALUE,
    NAIVE_SINGLE,
    NAIVE_SINGLE_EXCLUDE,
    NAIVE_DEPENDENT,
    NAIVE_KINDS,
};

enum naive_comparator {
    NAIVE_BINARY,
    NAIVE_BINARY_PREFIX,
    NAIVE_SUBSTRING,
    NAIVE_ANCHORED, /* the regular expression ^OPERAND */
};

/* The arguments are in the order of the call. */
struct naive_node {
    enum naive_kind kind;
    struct naive_node *left;
    struct naive_node *right;
    struct column column;
    const char *sign;
    enum naive_comparator comparator;
    struct slice strings[2];
    int64_t numbers[2];
    bool flags[2];

    bool ended;
    int64_t rows;
    bool key_passed;
    bool kept_any;
};
