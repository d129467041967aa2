/* cluster_calls ADDRESS TABLE COUNT: single writes and then gets through store.h, on the family cf.
 * Prints for each a line: the work, then microseconds a call of wall time and of this process's CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "engine/open/open.h"
#include "engine/store/store.h"
#include "tests/support/call.h"

#define VALUE "a value of about the size that a small cell has"

static double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int put(struct store *store, const char *table, struct slice key, struct call *call)
{
    const struct operation operation = {.column = column_parse(slice_of("cf:a")), .value = slice_of(VALUE)};
    return store_mutate(store, table, &(struct mutation){key, &operation, .count = 1}, 1, NULL, call);
}

static int get(struct store *store, const char *table, struct slice key, struct call *call)
{
    struct arena arena = {0};
    struct rows rows;
    int rc = store_get(store, table, &key, 1, &(struct selection){0}, &arena, &rows, call);
    if (rc == 0 && (rows.rows[0].count != 1 || !slice_is(rows.rows[0].cells[0].value, VALUE)))
        rc = error_set(&call->error, -EDOM, "a get gave another value");
    arena_free(&arena);
    return rc;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(struct store *store, const char *table, struct slice key, struct call *call);
    } works[] = {{"put", put}, {"get", get}};
    if (argc != 4)
        return 2;
    const long count = strtol(argv[3], NULL, 10);
    struct call call = {ALLOWED};
    struct store *store = NULL;
    int rc = store_open(argv[1], &(struct store_options){.cluster.writable = true}, &store, &call.error);
    for (size_t i = 0; rc == 0 && i < COUNT_OF(works); i++) {
        const double wall = microseconds(CLOCK_MONOTONIC);
        const double cpu = microseconds(CLOCK_PROCESS_CPUTIME_ID);
        for (long n = 0; rc == 0 && n < count; n++) {
            char key[32];
            (void)snprintf(key, sizeof key, "k%09ld", n);
            rc = works[i].run(store, argv[2], slice_of(key), &call);
        }
        printf("%s %.1f %.1f\n", works[i].name, (microseconds(CLOCK_MONOTONIC) - wall) / (double)count,
               (microseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (double)count);
    }
    if (rc < 0)
        (void)fprintf(stderr, "%s\n", call.error.message);
    return store_close(store, &call.error) < 0 || rc < 0;
}
