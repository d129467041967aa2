/* The filter tree: HBase's filter language, `where` tests and integer columns, all in one.
 *
 * Start with a NULL filter, which passes everything, and add terms to it. The root is always a FILTER_AND.
 * Once built, a tree never changes, and any number of threads may use it. engine/scan/scanner.h applies it.
 */
#pragma once

#include "engine/model/selection.h"

#define FILTER_DEPTH_MAX 64

enum filter_kind {
    FILTER_AND, /* operands */
    FILTER_OR,
    FILTER_SKIP, /* one operand */
    FILTER_WHILE,

    /* These test the row key. */
    FILTER_PREFIX,         /* strings: one */
    FILTER_INCLUSIVE_STOP, /* strings: one */
    FILTER_ROW,            /* test */

    /* These test each cell by itself. */
    FILTER_FAMILY,        /* test */
    FILTER_QUALIFIER,     /* test */
    FILTER_VALUE,         /* test */
    FILTER_COLUMN_PREFIX, /* strings: ascending, and none begins another */
    FILTER_COLUMN_RANGE,  /* qualifiers */
    FILTER_TIMESTAMPS,    /* timestamps: ascending */
    FILTER_COLUMN_VALUE,  /* column test */

    /* These count. */
    FILTER_FIRST_KEY,
    FILTER_COLUMN_PAGE, /* limit offset; also ColumnCountGetFilter */
    FILTER_PAGE,        /* limit */

    /* These judge a row by one of its columns. */
    FILTER_SINGLE_COLUMN_VALUE, /* column test drop_column drop_if_missing newest_only */
    FILTER_DEPENDENT_COLUMN,    /* column test drop_column */

    FILTER_KEY_ONLY, /* length_as_value */

    /* These stand only directly under the root, and act before all others. */
    FILTER_WHERE,   /* column test; keeps a row whose newest value, without its final newline, passes */
    FILTER_INTEGER, /* column; its values of 4 or 8 bytes become decimal text, for tests too */
};

/* Which outcomes of comparing the subject with the operand pass. */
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
    COMPARATOR_NUMBER, /* both sides as decimal numbers; a subject that is none fails */
    /* With these, "equal" means that the operand is found. */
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

/* A node uses the fields that its kind lists. */
struct filter {
    enum filter_kind kind;
    struct filter *operands; /* the first of them */
    struct filter *next;     /* the next operand of the same parent */
    unsigned height;         /* The number of levels of nodes below this one. */

    struct column column;
    struct comparison test;
    struct key_range qualifiers;
    const struct slice *strings;
    const int64_t *timestamps;
    size_t count; /* of strings or timestamps */
    uint64_t limit;
    uint64_t offset;
    bool drop_column;
    bool drop_if_missing;
    bool newest_only;
    bool length_as_value;
};

/* Each of these adds a term that must hold too, and copies what it needs. Bad text is EINVAL, and leaves the
 * filter's meaning as it was. The caller frees `*filter` in either case. */

/* HBase's filter language, as raw bytes. A message gives the column in `text`. */
MUST_CHECK int filter_add_text(struct filter **filter, struct slice text, struct error *err);

/* What follows "where=", such as "f:q<=5". Its \xHH must still be escaped, since that is how a qualifier
 * holds an operator's character. */
MUST_CHECK int filter_add_where(struct filter **filter, struct slice term, struct error *err);

/* "family:qualifier", as raw bytes. */
MUST_CHECK int filter_add_integer(struct filter **filter, struct slice name, struct error *err);

/* Those two also take a qualifier alone. Before such a filter is used, it must be given the family, which it
 * borrows. An empty `family` means that the table has no single one, and refuses a qualifier alone. */
bool filter_lacks_family(const struct filter *filter);
MUST_CHECK int filter_supply_family(struct filter *filter, struct slice family, struct error *err);

void filter_free(struct filter *filter);

/* One of the language's filters, for `show_filters` and for help. */
struct filter_syntax {
    const char *name;
    const char *arguments;
};

/* In the order of their names; NULL past the last. */
const struct filter_syntax *filter_syntax_at(size_t index);

/* For stores. The filter of a `struct scan` that reaches a store is NULL, or a FILTER_AND whose operands keep
 * no count and change no value. A store may apply any of those operands and ignore the rest, because they are
 * all applied again. Bounds on keys, families and qualifiers are already in the scan's range and selection.
 */
