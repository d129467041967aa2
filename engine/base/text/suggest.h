/* Finds the known word that a misspelt one was meant to be. */
#pragma once

#include "engine/base/slice.h"

/* Initialize it with {.word = typed}. `best` stays NULL until a candidate is similar enough. */
struct suggestion {
    struct slice word;
    const char *best;
    size_t distance;
};

/* Makes the candidate `best` if it is the most similar so far, ignoring letter case. The candidate must
 * outlive the suggestion. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
