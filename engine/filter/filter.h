/* A filter is a tree that combines HBase's filters with two terms of our own: `where` tests and integer
 * columns. This header adds terms to it from text, and build.h adds them from typed parts.
 *
 * Start with a NULL filter, which passes everything. The root of any other filter is a FILTER_AND. Once
 * built, a tree never changes, and any number of threads may use it. engine/scan/scanner.h applies it. */
#pragma once

#include "engine/model/selection.h"

#define FILTER_DEPTH_MAX 64

/* The comment beside a kind lists the fields of struct filter that it uses. */
enum filter_kind {
    FILTER_AND, /* AND and OR have two or more operands. */
    FILTER_OR,
    FILTER_SKIP, /* SKIP and WHILE have one operand. */
    FILTER_WHILE,

    /* These kinds test the row key. */
    FILTER_PREFIX,         /* strings: one */
    FILTER_INCLUSIVE_STOP, /* strings: one */
    FILTER_ROW,            /* test */

    /* These kinds test each cell by itself. */
    FILTER_FAMILY,        /* test */
    FILTER_QUALIFIER,     /* test */
    FILTER_VALUE,         /* test */
    FILTER_COLUMN_PREFIX, /* strings: they ascend, and none is a prefix of another */
    FILTER_COLUMN_RANGE,  /* qualifiers */
    FILTER_TIMESTAMPS,    /* timestamps: ascending */
    FILTER_COLUMN_VALUE,  /* column test */

    /* These kinds count columns or rows. */
    FILTER_FIRST_KEY,
    FILTER_COLUMN_PAGE, /* limit offset; also ColumnCountGetFilter */
    FILTER_PAGE,        /* limit */

    /* These kinds judge a row by one of its columns. */
    FILTER_SINGLE_COLUMN_VALUE, /* column test drop_column drop_if_missing newest_only */
    FILTER_DEPENDENT_COLUMN,    /* column test drop_column */

    FILTER_KEY_ONLY, /* length_as_value */

    /* Our own terms stand only directly under the root, and apply before all other nodes. */
    FILTER_WHERE,   /* column test; keeps a row whose newest value, without its final newline, passes */
    FILTER_INTEGER, /* column; its values of 4 or 8 bytes become decimal text, for tests too */
};

/* A relation is the set of outcomes that pass when a subject is compared with the operand. */
enum relation {
    RELATION_LESS = 1,
    RELATION_EQUAL = 2,
    RELATION_GREATER = 4,
    RELATION_LESS_OR_EQUAL = RELATION_LESS | RELATION_EQUAL,
    RELATION_GREATER_OR_EQUAL = RELATION_GREATER | RELATION_EQUAL,
    RELATION_NOT_EQUAL = RELATION_LESS | RELATION_GREATER,
    RELATION_ANY = RELATION_NOT_EQUAL | RELATION_EQUAL,
};

enum comparator {
    COMPARATOR_BINARY,
    COMPARATOR_BINARY_PREFIX,
    COMPARATOR_NUMBER, /* Compares decimal numbers. A subject that is not a number fails. */
    /* For the comparators below, "equal" means that the operand is found in the subject. */
    COMPARATOR_REGEX,
    COMPARATOR_REGEX_NO_CASE,
    COMPARATOR_SUBSTRING,
};

struct comparison {
    enum relation relation;
    enum comparator comparator;
    struct slice operand;
    const struct prepared_operand *prepared;
};

/* A node uses only the fields that are listed beside its kind in enum filter_kind. */
struct filter {
    enum filter_kind kind;
    struct filter *operands; /* The first operand. */
    struct filter *next;     /* The next operand of the same parent. */
    unsigned height;         /* The number of levels of nodes below this one. */

    struct column column;
    struct comparison test;
    struct key_range qualifiers;
    const struct slice *strings;
    const int64_t *timestamps;
    size_t count; /* The number of strings or timestamps. */
    uint64_t limit;
    uint64_t offset;
    bool drop_column;
    bool drop_if_missing;
    bool newest_only;
    bool length_as_value;
};

/* Each filter_add_ function adds a term that must hold too, and copies what it needs. Invalid text is EINVAL,
 * and leaves the filter's meaning as it was. The caller frees `*filter` in either case. */

/* Parses HBase's filter language. The text is raw bytes, without \xHH escapes. An error message gives the
 * position of the fault. */
MUST_CHECK int filter_add_text(struct filter **filter, struct slice text, struct error *err);

/* Parses what follows "where=", such as "f:q<=5". The text must still have its \xHH escapes, because they are
 * how a qualifier can hold an operator's character. */
MUST_CHECK int filter_add_where(struct filter **filter, struct slice term, struct error *err);

/* Adds an integer column, which is named as "family:qualifier" in raw bytes. */
MUST_CHECK int filter_add_integer(struct filter **filter, struct slice name, struct error *err);

/* A `where` test or an integer column may name only a qualifier. Before such a filter is used,
 * filter_supply_family must give it the table's only family, which it borrows. If `family` is empty, the
 * table has several, and a qualifier alone is refused. */
bool filter_lacks_family(const struct filter *filter);
MUST_CHECK int filter_supply_family(struct filter *filter, struct slice family, struct error *err);

void filter_free(struct filter *filter);

/* Describes one filter of the language, for `show_filters` and for help. */
struct filter_syntax {
    const char *name;
    const char *arguments;
};

/* Returns the filters in the order of their names, and NULL past the last. */
const struct filter_syntax *filter_syntax_at(size_t index);

/* A store never gets a whole filter. The filter of a `struct scan` that reaches it is NULL, or a FILTER_AND
 * whose operands keep no count and change no value. The store may apply any of those operands and ignore the
 * rest, because the scanner applies them all again. Bounds on keys, families and qualifiers are already in
 * the scan's range and selection. */
