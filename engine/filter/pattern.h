/* Searching bytes as HBase's comparators do, with PCRE2. Bytes are read as UTF-8, and a stray one as U+FFFD.
 */
#pragma once

#include "engine/filter/filter.h"

struct pattern;

/* What one thread needs for searching. Zero is a valid start. */
struct matcher {
    struct match_state *state;
    struct buffer repaired;
    int failure; /* PCRE2's code for the first search that gave up, or 0 */
};

/* For COMPARATOR_REGEX, COMPARATOR_REGEX_NO_CASE and COMPARATOR_SUBSTRING. */
MUST_CHECK int pattern_compile(struct slice text, enum comparator comparator, struct pattern **out,
                               struct error *err);

/* A regular expression that must match all of the subject. */
MUST_CHECK int pattern_compile_whole(struct slice text, struct pattern **out, struct error *err);
void pattern_free(struct pattern *pattern);

/* A search that gives up returns false and is remembered, so that many can be checked at once. */
bool pattern_search(const struct pattern *pattern, struct slice subject, struct matcher *matcher);

/* Describes the matcher's failure, which it met at the "row", say, of this name. */
int matcher_explain(const struct matcher *matcher, const char *noun, struct slice name, struct error *err);
void matcher_free(struct matcher *matcher);
