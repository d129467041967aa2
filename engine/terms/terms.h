/* Parses lists of terms, for scans and for imports. A term is `name` or `name=value`. A grammar lists the
 * names that are allowed. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

struct term_value {
    struct slice typed; /* This is the value as it was typed. It lasts only for the call. */
    /* This is the value with each \xHH decoded. It lies in `arena`, and a NUL follows it. */
    struct slice bytes;
    struct arena *arena;
};

struct term {
    const char *name;
    const char *example; /* This is an example of a value, or NULL for a term that takes none. */
    bool repeats;
    union {
        int (*take)(void *into, struct term_value value, struct error *err);
        size_t flag; /* A term without a value sets the bool at this offset in `into`. */
    };
};

struct grammar {
    const struct term *terms; /* A grammar has at most 32 terms. */
    size_t count;
};

/* Parses a list in which a slash follows each term. Returns ENOENT for an unknown name without `=`. */
MUST_CHECK int terms_parse(struct grammar grammar, const char *list, void *into, struct arena *arena,
                           struct error *err);

/* Adds `name` to the list if `check` accepts the result. Returns 1, 0 or an error, like scan_add_term. */
MUST_CHECK int terms_add(struct buffer *list, struct slice name,
                         int (*check)(const char *list, struct error *err), struct error *err);

MUST_CHECK int term_count(struct term_value value, uint64_t *count, struct error *err);

/* Splits the value at its commas. Within an item, a comma is written \x2C. */
MUST_CHECK int term_items(struct term_value value, struct slice **items, size_t *count, struct error *err);
