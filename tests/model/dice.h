/* Random keys, columns, values and times, drawn from sets so small that they often meet again. */
#pragma once

#include "tests/model/reference.h"
#include "tests/support/random.h"

struct dice {
    struct random random;
    struct arena *arena;           /* holds all that is drawn */
    const struct reference *table; /* what is drawn suits it */
    size_t key_count;
};

size_t dice_below(struct dice *dice, size_t bound);
bool dice_chance(struct dice *dice, unsigned percent);

struct slice dice_key(struct dice *dice);
struct slice dice_qualifier(struct dice *dice);
struct slice dice_wide_qualifier(struct dice *dice, size_t index);

/* One that the table has. */
struct slice dice_family(struct dice *dice);
struct column dice_column(struct dice *dice);

struct slice dice_word(struct dice *dice);
struct slice dice_value(struct dice *dice);
int64_t dice_timestamp(struct dice *dice);
int64_t dice_duration(struct dice *dice);

/* A version that the table holds, or else one that it might. */
struct reference_entry dice_entry(struct dice *dice);

struct key_range dice_range(struct dice *dice);
struct selection dice_selection(struct dice *dice);
