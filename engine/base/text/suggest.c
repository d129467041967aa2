#include "engine/base/text/suggest.h"

#include "engine/base/utf8.h"

#define WORD_BYTES_MAX 63

/* Returns how many bytes must be added, dropped, replaced or swapped with a neighbour. */
static size_t edit_distance(struct slice a, struct slice b)
{
    uint8_t cost[WORD_BYTES_MAX + 1][WORD_BYTES_MAX + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            const uint8_t x = ascii_lower(a.data[i - 1]);
            const uint8_t y = ascii_lower(b.data[j - 1]);
            int least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == ascii_lower(b.data[j - 2]) && y == ascii_lower(a.data[i - 2]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a.len][b.len];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    const struct slice known = slice_of(candidate);
    const size_t longer = MAX(suggestion->word.len, known.len);
    if (longer > WORD_BYTES_MAX)
        return;
    const size_t distance = edit_distance(suggestion->word, known);
    if (distance <= MIN(longer / 3, 3) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
