/* Finds the known word that a misspelt one was meant to be. */
#pragma once

#include "engine/base/slice.h"

/* Start with {.word = typed}. `best` stays NULL while no candidate is near enough. */
struct suggestion {
    struct slice word;
    const char *best;
    size_t distance;
};

/* Letter case is ignored. The candidate must outlive the suggestion. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
