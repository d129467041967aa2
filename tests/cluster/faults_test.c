/* Writers, appenders, counters and scans on two stores, while the cluster's nodes are killed and frozen, and
 * its regions split, merged and moved. with-cluster.sh gives it a cluster on HDFS with a standby master.
 * CELLFS_FAULTS is the number of faults. */
#include <inttypes.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/number.h"
#include "tests/support/environment.h"
#include "tests/support/scratch_store.h"

#define TABLE "default:faults"
#define STORES 2
#define FIXED_ROWS 20000
#define LOG_ENTRIES 200 /* in one cell */
#define STALL_SECONDS 240

enum work {
    WORK_PUT,
    WORK_APPEND,
    WORK_COUNT,
    WORK_SCAN,
    WORK_KINDS,
};

struct worker {
    struct crew *crew;
    struct store *store;
    enum work work;
    size_t number;
    pthread_t thread;
    struct call call;
    _Atomic int64_t done;
    atomic_bool failed;
};

struct crew {
    struct scratch_store boss; /* it has no sandbox */
    struct store *stores[STORES];
    struct worker workers[STORES * WORK_KINDS];
    _Atomic int64_t entries;
    atomic_bool stopping;
    int first_port;
    unsigned splits;
    int master; /* the active one */
    int zookeepers_killed;
};

struct text {
    char bytes[64];
};

#define TEXT(prefix, number) slice_of(text_of(prefix, number).bytes)

static struct text text_of(const char *prefix, int64_t number)
{
    struct text text;
    (void)snprintf(text.bytes, sizeof text.bytes, "%s%09" PRId64, prefix, number);
    return text;
}

/* ---- The work ---- */

static int change(struct worker *worker, struct slice row, enum operation_kind kind, struct slice value)
{
    const struct operation operation = {kind, column_parse(slice_of("f:q")), value, .amount = 1};
    const struct mutation mutation = {.row = row, .operations = &operation, .count = 1};
    return store_mutate(worker->store, TABLE, &mutation, 1, NULL, &worker->call);
}

/* The rows with that prefix must be numbered from 0 up, and hold their keys. Returns how many there are. */
static int64_t read_numbered(struct store *store, const char *prefix, bool reversed, useconds_t pause,
                             struct call *call)
{
    struct arena arena = {0};
    const struct scan scan = {key_range_of_prefix(slice_of(prefix), &arena), reversed,
                              .selection.versions = ALL_VERSIONS};
    struct cursor *cursor = NULL;
    struct rows batch;
    int64_t count = 0;
    int rc = store_scan(store, TABLE, &scan, &cursor, call);
    while (rc >= 0 && (rc = cursor_next(cursor, &batch, call)) > 0) {
        for (const struct row *row = batch.rows; rc > 0 && row < batch.rows + batch.count; row++, count++) {
            const struct text key = text_of(prefix, reversed ? FIXED_ROWS - 1 - count : count);
            if (!slice_is(row->key, key.bytes) || row->count != 1 ||
                !slice_is(row->cells[0].value, key.bytes))
                rc = error_set(&call->error, -EDOM, "%s is missing, repeated or changed", key.bytes);
        }
        usleep(pause);
    }
    if (cursor)
        cursor_close(cursor);
    arena_free(&arena);
    return rc < 0 ? rc : count;
}

static int step(struct worker *worker)
{
    const char *prefix = worker->number == 0 ? "p" : "q";
    switch (worker->work) {
    case WORK_PUT:
        return change(worker, TEXT(prefix, worker->done), OPERATION_PUT, TEXT(prefix, worker->done));
    case WORK_APPEND: {
        const int64_t entry = worker->crew->entries++;
        return change(worker, TEXT("log", entry / LOG_ENTRIES), OPERATION_APPEND, TEXT("", entry));
    }
    case WORK_COUNT:
        return change(worker, slice_of("sum"), OPERATION_ADD, slice_of(""));
    default: {
        /* Slowly, so that a scan is under way at every fault. */
        const int64_t rows =
            read_numbered(worker->store, "fixed", worker->number == 1, 100000, &worker->call);
        if (rows >= 0 && rows != FIXED_ROWS)
            return error_set(&worker->call.error, -EDOM, "a scan ended after %" PRId64 " rows", rows);
        return (int)rows;
    }
    }
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    while (!worker->crew->stopping && !worker->failed) {
        if (step(worker) < 0)
            worker->failed = true;
        else
            worker->done++;
    }
    return NULL;
}

static void await_progress(struct crew *crew)
{
    const time_t deadline = time(NULL) + STALL_SECONDS;
    for (struct worker *worker = crew->workers; worker < crew->workers + COUNT_OF(crew->workers); worker++) {
        const int64_t enough = worker->done + (worker->work == WORK_SCAN ? 1 : 10);
        while (worker->done < enough && !worker->failed && time(NULL) < deadline)
            usleep(10000);
        assert_succeeds(worker->failed ? -1 : 0, &worker->call.error);
        assert_true(worker->done >= enough);
    }
}

/* ---- The faults ---- */

static void cluster(const char *command, const char *kind, int number)
{
    char node[32];
    (void)snprintf(node, sizeof node, "%s%d", kind, number);
    char *arguments[] = {getenv("CELLFS_CLUSTER_TOOL"), (char *)command, node, NULL};
    pid_t child;
    int status;
    if (!arguments[0])
        abort();
    assert_int_equal(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static struct region_info *list_regions(struct crew *crew, const char *table, size_t *count)
{
    struct region_info *regions;
    struct scratch_store *boss = &crew->boss;
    assert_succeeds(store_regions(boss->store, table, &boss->arena, &regions, count, &boss->call),
                    &boss->call.error);
    return regions;
}

static struct region_info region_of(struct crew *crew, const char *table, const char *key)
{
    size_t count;
    const struct region_info *region = list_regions(crew, table, &count);
    while (!key_range_holds(region->range, slice_of(key)))
        region++;
    return *region;
}

static int server_of(struct crew *crew, const char *table, const char *key)
{
    int64_t port;
    assert_true(parse_int64(slice_of(strchr(region_of(crew, table, key).server, ':') + 1), &port));
    return (int)port - crew->first_port - 4;
}

static struct store_status read_status(struct scratch_store *boss, struct store *store)
{
    struct store_status status;
    assert_succeeds(store_status(store, &boss->arena, &status, &boss->call), &boss->call.error);
    return status;
}

static int64_t metric(struct crew *crew, struct store *store, const char *name)
{
    const struct store_status status = read_status(&crew->boss, store);
    for (size_t i = 0; i < status.metric_count; i++)
        if (strcmp(status.metrics[i].name, name) == 0)
            return (int64_t)status.metrics[i].value;
    return -1;
}

static void await_metric(struct crew *crew, const char *name, int64_t value)
{
    const time_t deadline = time(NULL) + STALL_SECONDS;
    while (metric(crew, crew->boss.store, name) != value) {
        assert_true(time(NULL) < deadline);
        usleep(200000);
    }
}

/* A frozen server is given up, and then wakes with calls in its queue that were sent again elsewhere. */
static void lose_server(struct crew *crew, int number, bool frozen)
{
    cluster(frozen ? "freeze" : "kill", "server", number);
    cluster("expire", "server", number);
    await_progress(crew);
    if (frozen) {
        cluster("thaw", "server", number);
        await_progress(crew);
        cluster("kill", "server", number);
    }
    await_metric(crew, "live_servers", 1);
    cluster("start", "server", number);
    await_metric(crew, "live_servers", 2);
}

static void kill_busy_server(struct crew *crew)
{
    lose_server(crew, server_of(crew, TABLE, "sum"), false);
}

static void kill_meta_server(struct crew *crew)
{
    lose_server(crew, server_of(crew, "hbase:meta", ""), false);
}

static void freeze_server(struct crew *crew)
{
    lose_server(crew, server_of(crew, TABLE, "log"), true);
}

static void kill_master(struct crew *crew)
{
    await_metric(crew, "standby_masters", 1);
    cluster("kill", "master", crew->master);
    cluster("expire", "master", crew->master);
    await_progress(crew);
    await_metric(crew, "standby_masters", 0);
    cluster("start", "master", crew->master);
    crew->master = 3 - crew->master;
}

/* The first host of the address goes first. A store that is opened meanwhile must pass over it. */
static void kill_zookeeper(struct crew *crew)
{
    const int number = 1 + crew->zookeepers_killed++ % 3;
    struct error *err = &crew->boss.call.error;
    struct store *store;
    cluster("kill", "zookeeper", number);
    await_progress(crew);
    assert_succeeds(store_open(getenv("CELLFS_CLUSTER"), &(struct store_options){0}, &store, err), err);
    assert_succeeds(store_close(store, err), err);
    cluster("start", "zookeeper", number);
}

static void move_regions(struct crew *crew)
{
    const char *keys[] = {"fixed", "log", "sum"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char other[32];
        (void)snprintf(other, sizeof other, "localhost:%d",
                       crew->first_port + 7 - server_of(crew, TABLE, keys[i]));
        scratch_administer(&crew->boss, (struct admin){ADMIN_MOVE_REGION, TABLE, other,
                                                       .region = region_of(crew, TABLE, keys[i]).name});
        assert_string_equal(region_of(crew, TABLE, keys[i]).server, other);
    }
}

static void split_region(struct crew *crew)
{
    const struct text text = text_of("fixed", ++crew->splits * 7919 % FIXED_ROWS);
    const struct slice key = slice_of(text.bytes);
    scratch_administer(&crew->boss, (struct admin){ADMIN_SPLIT, TABLE, .keys = &key, .key_count = 1});
}

static void merge_regions(struct crew *crew)
{
    size_t count;
    const struct region_info *regions = list_regions(crew, TABLE, &count);
    const size_t first = crew->splits % (count - 1);
    scratch_administer(&crew->boss, (struct admin){ADMIN_MERGE, TABLE, regions[first].name,
                                                   .region = regions[first + 1].name});
}

/* ---- The test ---- */

static void fill_table(struct scratch_store *boss)
{
    const struct slice cuts[] = {SLICE_LITERAL("l"), SLICE_LITERAL("p"), SLICE_LITERAL("s")};
    struct error *err = &boss->call.error;
    struct table_schema schema;
    struct family_schema *family;
    schema_init(&schema);
    assert_succeeds(schema_add_family(&schema, slice_of("f"), &boss->arena, &family, err), err);
    scratch_administer(boss, (struct admin){ADMIN_CREATE_TABLE, TABLE, .keys = cuts,
                                            .key_count = COUNT_OF(cuts), .schema = &schema});
    struct loader *loader;
    assert_succeeds(store_load(boss->store, TABLE, &(struct load){0}, &loader, &boss->call), err);
    for (int64_t i = 0; i < FIXED_ROWS; i++) {
        const struct text key = text_of("fixed", i);
        const struct cell cell = {slice_of("f"), slice_of("q"), slice_of(key.bytes), 0, NEVER};
        assert_succeeds(loader_add(loader, &(struct row){cell.value, &cell, .count = 1}, &boss->call), err);
    }
    assert_succeeds(loader_commit(loader, &(struct load_report){0}, &boss->call), err);
    loader_close(loader);
}

static struct slice value_of(struct scratch_store *boss, struct slice key)
{
    struct rows rows;
    assert_succeeds(
        store_get(boss->store, TABLE, &key, 1, &(struct selection){0}, &boss->arena, &rows, &boss->call),
        &boss->call.error);
    assert_int_equal(rows.rows[0].count, 1);
    return rows.rows[0].cells[0].value;
}

static void check_logs(struct crew *crew)
{
    const size_t width = strlen(text_of("", 0).bytes);
    for (int64_t first = 0; first < crew->entries; first += LOG_ENTRIES) {
        struct slice log = value_of(&crew->boss, TEXT("log", first / LOG_ENTRIES));
        bool seen[LOG_ENTRIES] = {false};
        assert_int_equal(log.len, width * (size_t)MIN(LOG_ENTRIES, crew->entries - first));
        for (int64_t entry; log.len > 0; log = slice_tail(log, width)) {
            assert_true(parse_int64(slice_head(log, width), &entry));
            assert_false(seen[entry % LOG_ENTRIES]);
            seen[entry % LOG_ENTRIES] = true;
        }
    }
}

static void check_and_report(struct crew *crew, size_t faults)
{
    int64_t done[WORK_KINDS] = {0};
    int64_t settled = 0;
    int64_t sum;
    for (struct worker *worker = crew->workers; worker < crew->workers + COUNT_OF(crew->workers); worker++) {
        assert_succeeds(worker->failed ? -1 : 0, &worker->call.error);
        done[worker->work] += worker->done;
        if (worker->work != WORK_PUT)
            continue;
        assert_int_equal(
            read_numbered(crew->boss.store, worker->number == 0 ? "p" : "q", false, 0, &crew->boss.call),
            worker->done);
        assert_int_equal(metric(crew, worker->store, "unknown_writes_total"), 0);
        settled += metric(crew, worker->store, "settled_writes_total");
    }
    assert_true(parse_int64(value_of(&crew->boss, slice_of("sum")), &sum));
    assert_int_equal(sum, done[WORK_COUNT]);
    check_logs(crew);
    print_message("# %zu faults under %" PRId64 " puts, %" PRId64 " appends, %" PRId64 " counts and %" PRId64
                  " scans; %" PRId64 " writes were in doubt and settled by reading back\n",
                  faults, done[WORK_PUT], done[WORK_APPEND], done[WORK_COUNT], done[WORK_SCAN], settled);
}

static void no_acknowledged_write_is_lost_or_applied_twice(void **state UNUSED)
{
    static const struct {
        const char *name;
        void (*cause)(struct crew *crew);
    } faults[] = {
        {"split", split_region},       {"merge", merge_regions},
        {"move", move_regions},        {"server", kill_busy_server},
        {"ZooKeeper", kill_zookeeper}, {"frozen server", freeze_server},
        {"master", kill_master},       {"server of meta", kill_meta_server},
    };
    static struct crew crew = {.master = 1}; /* the workers outlive a failed assertion */
    struct error *err = &crew.boss.call.error;
    const struct store_options options = {.cluster.writable = true};
    const char *address = getenv("CELLFS_CLUSTER");
    const size_t count = (size_t)number_from("CELLFS_FAULTS", getenv("CELLFS_LONG") ? 100 : COUNT_OF(faults));
    crew.first_port = (int)number_from("CLUSTER_PORT", 0);
    assert_non_null(address);
    assert_succeeds(store_open(address, &options, &crew.boss.store, err), err);
    fill_table(&crew.boss);
    for (size_t i = 0; i < STORES; i++)
        assert_succeeds(store_open(address, &options, &crew.stores[i], err), err);
    for (size_t i = 0; i < COUNT_OF(crew.workers); i++) {
        crew.workers[i] = (struct worker){&crew, crew.stores[i % STORES], i / STORES, .number = i % STORES};
        assert_int_equal(pthread_create(&crew.workers[i].thread, NULL, work, &crew.workers[i]), 0);
    }
    await_progress(&crew);
    for (size_t i = 0; i < count; i++) {
        (void)fprintf(stderr, "fault %zu: %s\n", i + 1, faults[i % COUNT_OF(faults)].name);
        await_metric(&crew, "regions_in_transition", 0);
        faults[i % COUNT_OF(faults)].cause(&crew);
        await_progress(&crew);
    }
    crew.stopping = true;
    for (size_t i = 0; i < COUNT_OF(crew.workers); i++)
        pthread_join(crew.workers[i].thread, NULL);
    check_and_report(&crew, count);
    for (size_t i = 0; i < STORES; i++)
        assert_succeeds(store_close(crew.stores[i], err), err);
    assert_succeeds(store_close(crew.boss.store, err), err);
    arena_free(&crew.boss.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_acknowledged_write_is_lost_or_applied_twice)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
