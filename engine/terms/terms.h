/* What the terms of scans and of imports have in common: `name` or `name=value`, looked up in a table. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

struct term_value {
    struct slice typed; /* borrowed for the call */
    struct slice bytes; /* with each \xHH as its byte; it lies in `arena`, and a NUL follows it */
    struct arena *arena;
};

struct term {
    const char *name;
    const char *example; /* of a value; NULL for a term that takes none */
    bool repeats;
    union {
        int (*take)(void *into, struct term_value value, struct error *err);
        size_t flag; /* A term without a value sets the bool at this offset in `into`. */
    };
};

struct grammar {
    const struct term *terms; /* at most 32 */
    size_t count;
};

/* Takes each term of a list, in which a slash follows each. A name that is no term at all is ENOENT. */
MUST_CHECK int terms_parse(struct grammar grammar, const char *list, void *into, struct arena *arena,
                           struct error *err);

/* Adds `name` to the list if `check` takes the longer one. Returns what scan_add_term does. */
MUST_CHECK int terms_add(struct buffer *list, struct slice name,
                         int (*check)(const char *list, struct error *err), struct error *err);

MUST_CHECK int term_count(struct term_value value, uint64_t *count, struct error *err);

/* Cuts the value at its commas; \x2C is a comma within an item. */
MUST_CHECK int term_items(struct term_value value, struct slice **items, size_t *count, struct error *err);
