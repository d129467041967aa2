#include "tests/model/dice.h"

#include <stdio.h>

#define LONG_PREFIX                                                                                          \
    "long key of which a great many bytes are shared with its neighbours, so that no short prefix tells "    \
    "them apart "

size_t dice_below(struct dice *dice, size_t bound)
{
    return random_below(&dice->random, bound);
}

bool dice_chance(struct dice *dice, unsigned percent)
{
    return random_chance(&dice->random, percent);
}

static struct slice numbered(struct dice *dice, const char *prefix, size_t number)
{
    char text[sizeof LONG_PREFIX + 24];
    (void)snprintf(text, sizeof text, "%s%zu", prefix, number);
    return arena_copy(dice->arena, slice_of(text));
}

struct slice dice_key(struct dice *dice)
{
    static const struct slice awkward[] = {
        SLICE_LITERAL("\0"),   SLICE_LITERAL("k"),
        SLICE_LITERAL("k\0"),  SLICE_LITERAL("k\0\0"),
        SLICE_LITERAL("k1\0"), SLICE_LITERAL("k\xFF"),
        SLICE_LITERAL("\xFF"), SLICE_LITERAL("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"),
    };
    if (dice_chance(dice, 8))
        return RANDOM_PICK(&dice->random, awkward);
    const size_t number = dice_below(dice, dice_chance(dice, 30) ? 3 : dice->key_count);
    return numbered(dice, number % 7 == 6 ? LONG_PREFIX : "k", number);
}

struct slice dice_wide_qualifier(struct dice *dice, size_t index)
{
    return numbered(dice, "w", index);
}

struct slice dice_qualifier(struct dice *dice)
{
    static const struct slice qualifiers[] = {
        SLICE_LITERAL("q"), SLICE_LITERAL("q"), SLICE_LITERAL("q1"),  SLICE_LITERAL("q1"),
        SLICE_LITERAL("r"), SLICE_LITERAL(""),  SLICE_LITERAL("q\0"), SLICE_LITERAL("\xFF"),
    };
    return dice_chance(dice, 5) ? dice_wide_qualifier(dice, dice_below(dice, 40))
                                : RANDOM_PICK(&dice->random, qualifiers);
}

struct slice dice_family(struct dice *dice)
{
    size_t index = dice_below(dice, FAMILY_COUNT);
    while (dice->table->families[index].versions == 0)
        index = (index + 1) % FAMILY_COUNT;
    return family_name(index);
}

struct column dice_column(struct dice *dice)
{
    const struct slice family = dice_family(dice);
    return (struct column){family, dice_qualifier(dice), SCOPE_COLUMN};
}

struct slice dice_word(struct dice *dice)
{
    static const char *const words[] = {"",    "x",  "X",  "xy",  "y",   "7",
                                        "7\n", "12", "-3", "2.5", "o'k", "1000"};
    return slice_of(RANDOM_PICK(&dice->random, words));
}

struct slice dice_value(struct dice *dice)
{
    if (dice_chance(dice, 60))
        return dice_word(dice);
    const size_t len = dice_below(dice, dice_chance(dice, 90) ? 200 : dice_chance(dice, 95) ? 6000 : 150000);
    uint8_t *bytes = arena_alloc(dice->arena, len);
    const size_t alphabet = dice_chance(dice, 50) ? 2 : 256;
    for (size_t i = 0; i < len; i++)
        bytes[i] = (uint8_t)('a' + dice_below(dice, alphabet));
    return slice_at(bytes, len);
}

/* Round, so that deaths often fall on the very millisecond of a read or of each other. */
int64_t dice_duration(struct dice *dice)
{
    static const int64_t durations[] = {1, 1, 2, 500, 999, 1000, 1000, 2000, 5000, 20000};
    return RANDOM_PICK(&dice->random, durations);
}

int64_t dice_timestamp(struct dice *dice)
{
    static const int64_t extremes[] = {0, 1, 2, 3, INT64_C(1) << 62};
    const struct buffer *entries = &dice->table->entries;
    if (entries->len > 0 && dice_chance(dice, 25))
        return ENTRIES(entries)[dice_below(dice, ENTRY_COUNT(entries))].cell.timestamp;
    if (dice_chance(dice, 10))
        return RANDOM_PICK(&dice->random, extremes);
    const int64_t distance = dice_chance(dice, 10) ? 0 : dice_duration(dice);
    return dice->table->now + (dice_chance(dice, 30) ? distance : -distance);
}

struct reference_entry dice_entry(struct dice *dice)
{
    const struct buffer *entries = &dice->table->entries;
    if (entries->len > 0 && dice_chance(dice, 50))
        return ENTRIES(entries)[dice_below(dice, ENTRY_COUNT(entries))];
    struct reference_entry entry = {.row = dice_key(dice), .cell.expires = NEVER};
    entry.cell.family = dice_family(dice);
    entry.cell.qualifier = dice_qualifier(dice);
    entry.cell.value = dice_word(dice);
    entry.cell.timestamp = dice_timestamp(dice);
    return entry;
}

static struct key_range range_of(struct dice *dice, struct slice (*draw)(struct dice *dice))
{
    struct key_range range = {0};
    if (dice_chance(dice, 60))
        range.start = draw(dice);
    if (dice_chance(dice, 60))
        range.stop = draw(dice);
    return key_range_is_empty(range) && dice_chance(dice, 90) ? (struct key_range){range.stop, range.start}
                                                              : range;
}

struct key_range dice_range(struct dice *dice)
{
    if (dice_chance(dice, 10)) {
        const struct slice key = dice_key(dice);
        return (struct key_range){key, key_successor(key, dice->arena)};
    }
    return dice_chance(dice, 50) ? range_of(dice, dice_key) : (struct key_range){0};
}

struct selection dice_selection(struct dice *dice)
{
    static const uint32_t versions[] = {0, 1, 2, ALL_VERSIONS, ALL_VERSIONS};
    static const enum detail details[] = {DETAIL_VALUES, DETAIL_VALUES, DETAIL_VALUES, DETAIL_SIZES,
                                          DETAIL_FIRST};
    struct selection selection = {.versions = RANDOM_PICK(&dice->random, versions)};
    selection.detail = RANDOM_PICK(&dice->random, details);
    selection.scratch = dice_chance(dice, 15);
    selection.column_count = dice_chance(dice, 40) ? 1 + dice_below(dice, 3) : 0;
    struct column *columns = ARENA_NEW(dice->arena, struct column, selection.column_count);
    for (size_t i = 0; i < selection.column_count; i++) {
        columns[i] = dice_column(dice);
        if (dice_chance(dice, 5))
            columns[i].family = slice_of(SCRATCH_FAMILY);
        if (dice_chance(dice, 40))
            columns[i].scope = SCOPE_FAMILY;
    }
    selection.columns = columns;
    if (dice_chance(dice, 15))
        selection.qualifiers = range_of(dice, dice_qualifier);
    selection.timed = dice_chance(dice, 20);
    if (selection.timed) {
        const int64_t one = dice_timestamp(dice);
        const int64_t other = dice_chance(dice, 30) ? NEVER : dice_timestamp(dice);
        selection.since = MIN(one, other);
        selection.until = MAX(one, other);
    }
    return selection;
}
