/* This program tours libcellfs. It makes the table `example`, and leaves it to be looked at.
 *
 *     cc example.c $(pkg-config --cflags --libs cellfs) -o example
 *     ./example data
 *     ./example hbase://localhost
 */
#include <cellfs.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TABLE "example"

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "example: %s\n", cellfs_error());
        exit(EXIT_FAILURE);
    }
    return rc;
}

static void use_single_cells(struct cellfs_store *store)
{
    const struct cellfs_bytes row = cellfs_text("alice");
    check(cellfs_put(store, TABLE, row, cellfs_text("info:city"), cellfs_text("Oslo")));
    char *city;
    if (check(cellfs_get(store, TABLE, row, cellfs_text("info:city"), &city, NULL)))
        printf("alice lives in %s\n", city);
    free(city);
    check(cellfs_delete(store, TABLE, row, cellfs_text("info:city")));

    int64_t visits;
    check(cellfs_increment(store, TABLE, row, cellfs_text("info:visits"), 1, &visits));
    printf("this is visit %" PRId64 "\n", visits);
}

static void add_people(struct cellfs_store *store)
{
    static const char *const people[][2] = {{"alice", "34"}, {"bob", "27"}, {"chen", "41"}};
    struct cellfs_batch *batch = cellfs_batch_new();
    for (size_t i = 0; i < sizeof people / sizeof people[0]; i++) {
        cellfs_batch_row(batch, cellfs_text(people[i][0]));
        cellfs_batch_put(batch, cellfs_text("info:age"), cellfs_text(people[i][1]), 0);
    }
    check(cellfs_batch_apply(store, TABLE, batch, NULL));

    cellfs_batch_row(batch, cellfs_text("bob"));
    cellfs_batch_require(batch, cellfs_text("info:age"), NULL);
    cellfs_batch_put(batch, cellfs_text("info:age"), cellfs_text("0"), 0);
    const int rc = cellfs_batch_apply(store, TABLE, batch, NULL);
    if (rc == -ECANCELED)
        puts("bob has an age already");
    else
        check(rc);
    cellfs_batch_free(batch);
}

static void list_older_people(struct cellfs_store *store)
{
    const struct cellfs_term terms[] = {{"where", cellfs_text("info:age>30")},
                                        {"columns", cellfs_text("info:age")}};
    struct cellfs_scan *scan;
    check(cellfs_scan_open(store, TABLE, terms, 2, &scan));
    for (const struct cellfs_cell *cell; check(cellfs_scan_next(scan, &cell));)
        printf("%.*s is %.*s\n", (int)cell->row.size, (const char *)cell->row.data, (int)cell->value.size,
               (const char *)cell->value.data);
    cellfs_scan_close(scan);

    uint64_t rows;
    check(cellfs_count(store, TABLE, NULL, 0, &rows));
    printf("%" PRIu64 " people in all\n", rows);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: example DATA\n", stderr);
        return 2;
    }
    struct cellfs_store *store;
    check(cellfs_open(argv[1], "writable", &store));
    check(cellfs_command(store, "create '" TABLE "', 'info'", NULL));
    use_single_cells(store);
    add_people(store);
    list_older_people(store);
    check(cellfs_close(store));
    return EXIT_SUCCESS;
}
