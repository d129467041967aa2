/* The random histories of tests/model, on a cluster. CELLFS_SEED picks the first seed, and CELLFS_HISTORIES
 * how many follow. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/cluster/adapter.h"
#include "tests/support/environment.h"
#include "tests/support/scratch_store.h"

#define STEPS 250

static void a_cluster_behaves_as_a_sorted_map(void **state UNUSED)
{
    const uint64_t first = number_from("CELLFS_SEED", 1);
    const uint64_t count = number_from("CELLFS_HISTORIES", getenv("CELLFS_SEED")   ? 1
                                                           : getenv("CELLFS_LONG") ? 200
                                                                                   : 4);
    assert_non_null(getenv("CELLFS_CLUSTER"));
    for (uint64_t seed = first; seed - first < count; seed++) {
        (void)fprintf(stderr, "seed %" PRIu64 "\n", seed);
        struct history history;
        history_start(&history, seed, NULL);
        /* Without a cache, a read of keys alone does not tell when cells expire. */
        const struct subject subject = {
            .address = getenv("CELLFS_CLUSTER"),
            .options.cluster = {.writable = true, .cache_ms = history.expiring_percent > 0 ? 1000 : 0},
            .advance_clock = leave_clock,
            .play = play_on_cluster,
        };
        remove_leftovers(&subject);
        assert_true(drive_history(&subject, seed, STEPS));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cluster_behaves_as_a_sorted_map)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
