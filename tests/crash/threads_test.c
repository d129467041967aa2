/* Power cuts and failing calls while writers and the store's own threads run. Each writer counts upwards, and
 * writes each number to two families of a row, so the rows tell which writes a store has. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/open/open.h"
#include "tests/crash/fault.h"
#include "tests/crash/script.h"
#include "tests/support/call.h"
#include "tests/support/scratch_store.h"

#define WRITERS 3
#define ROWS 50
#define PATIENCE_SECONDS 10
#define CUTS_PER_DISK 200

struct writer {
    struct store *store;
    const char *table;
    pthread_t thread;
    _Atomic uint64_t begun;
    _Atomic uint64_t synced;
    struct call call;
    int tolerated; /* an errno after which it tries again */
    int rc;
};

/* A disk as it was at one moment, and what the writers knew before and after that. */
struct moment {
    struct sim *sim;
    uint64_t synced[WRITERS];
    uint64_t begun[WRITERS];
};

struct scene {
    struct sim *sim;
    struct scratch_store scratch;
    struct writer writers[WRITERS];
    _Atomic(struct moment *) wanted; /* for the next thread that changes the disk to fill in */
    atomic_bool taken;
    atomic_int failures_left;
};

static struct store *open_store(struct sim *sim, bool no_background_threads)
{
    const struct store_options options = {
        .memory_bytes = 128 * KIB, .env = &sim->env, .no_background_threads = no_background_threads};
    struct store *store;
    struct error error;
    assert_succeeds(store_open(DATA_PATH, &options, &store, &error), &error);
    return store;
}

static void close_store(struct store *store, struct sim *sim)
{
    struct error error;
    assert_succeeds(store_close(store, &error), &error);
    assert_int_equal(sim_free(sim), 0);
}

static int set_up(void **state)
{
    static const char *const tables[WRITERS] = {"default:a", "default:b", "default:c"};
    struct scene *scene = *state = calloc(1, sizeof *scene);
    if (!scene)
        abort();
    scene->sim = sim_new();
    scene->scratch.call = (struct call){ALLOWED};
    for (size_t i = 0; i < WRITERS; i++)
        scene->writers[i] = (struct writer){.table = tables[i], .call = {ALLOWED}};
    return 0;
}

static void start_store(struct scene *scene)
{
    scene->scratch.store = open_store(scene->sim, false);
    for (size_t i = 0; i < WRITERS; i++) {
        scene->writers[i].store = scene->scratch.store;
        scratch_create_table(&scene->scratch, scene->writers[i].table, "f g", "1");
    }
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    close_store(scene->scratch.store, scene->sim);
    arena_free(&scene->scratch.arena);
    free(scene);
    return 0;
}

/* ---- Writing and reading numbers ---- */

static int write_next(struct writer *writer)
{
    const uint64_t value[32] = {++writer->begun};
    const uint8_t key = (uint8_t)(value[0] % ROWS);
    const struct operation puts[] = {
        {.column = column_parse(slice_of("f:q")), .value = slice_at(value, sizeof value)},
        {.column = column_parse(slice_of("g:q")), .value = slice_at(value, sizeof value)},
    };
    const struct mutation mutation = {.row = slice_at(&key, 1), .operations = puts, .count = COUNT_OF(puts)};
    return store_mutate(writer->store, writer->table, &mutation, 1, NULL, &writer->call);
}

static void *keep_writing(void *argument)
{
    struct writer *writer = argument;
    struct random random = {(uint64_t)writer->table[strlen("default:")]};
    while (writer->rc == 0 && !writer->call.cancelled) {
        writer->rc = write_next(writer);
        if (writer->rc == -writer->tolerated && writer->rc < 0) {
            writer->begun--;
            writer->rc = 0;
            usleep(1000);
            continue;
        }
        if (writer->rc == 0 && random_chance(&random, 5) &&
            (writer->rc = store_sync(writer->store, &writer->call)) == 0)
            writer->synced = writer->begun;
    }
    return NULL;
}

static void start_writers(struct scene *scene)
{
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&scene->writers[i].thread, NULL, keep_writing, &scene->writers[i]),
                         0);
}

static void stop_writers(struct scene *scene)
{
    for (struct writer *writer = scene->writers; writer < scene->writers + WRITERS; writer++) {
        writer->call.cancelled = true;
        pthread_join(writer->thread, NULL);
        assert_succeeds(writer->rc == -EINTR ? 0 : writer->rc, &writer->call.error);
    }
}

static uint64_t number_in_row(struct store *store, const char *table, uint8_t key)
{
    struct call call = {ALLOWED};
    struct arena arena = {0};
    struct rows rows;
    uint64_t number = 0;
    assert_succeeds(
        store_get(store, table, &(struct slice){&key, 1}, 1, &(struct selection){0}, &arena, &rows, &call),
        &call.error);
    if (rows.rows->count > 0) {
        assert_int_equal(rows.rows->count, 2);
        assert_true(slice_equal(rows.rows->cells[0].value, rows.rows->cells[1].value));
        memcpy(&number, rows.rows->cells[0].value.data, sizeof number);
    }
    arena_free(&arena);
    return number;
}

/* The last write that the table has, which must also have all before it. */
static uint64_t last_write(struct store *store, const char *table)
{
    uint64_t numbers[ROWS];
    uint64_t last = 0;
    for (uint8_t key = 0; key < ROWS; key++) {
        numbers[key] = number_in_row(store, table, key);
        last = MAX(last, numbers[key]);
    }
    for (uint64_t number = last; number > 0 && number + ROWS > last; number--)
        assert_int_equal(numbers[number % ROWS], number);
    return last;
}

/* ---- The tests ---- */

static int take_moment(void *context, enum sim_call call, UNUSED const char *path)
{
    static atomic_uint calls;
    struct scene *scene = context;
    struct moment *moment =
        call >= SIM_CREATE && ++calls % 7 == 0 ? atomic_exchange(&scene->wanted, NULL) : NULL;
    if (!moment)
        return 0;
    for (size_t i = 0; i < WRITERS; i++)
        moment->synced[i] = scene->writers[i].synced;
    moment->sim = sim_copy(scene->sim);
    for (size_t i = 0; i < WRITERS; i++)
        moment->begun[i] = scene->writers[i].begun;
    scene->taken = true;
    return 0;
}

static void cut_amid_threads(struct scene *scene, uint64_t cuts, struct random *random)
{
    scene->sim->watch = take_moment;
    scene->sim->context = scene;
    start_store(scene);
    start_writers(scene);

    for (; cuts > 0; cuts--) {
        struct moment moment = {0};
        scene->wanted = &moment;
        while (!atomic_exchange(&scene->taken, false))
            usleep(100);
        sim_cut_power(moment.sim, random);
        struct store *store = open_store(moment.sim, true);
        for (size_t i = 0; i < WRITERS; i++)
            assert_in_range(last_write(store, scene->writers[i].table), moment.synced[i], moment.begun[i]);
        close_store(store, moment.sim);
    }
    stop_writers(scene);
}

/* The simulated disk slows down with each file that it has ever had, so a long run takes new ones. */
static void a_cut_amid_threads_keeps_every_synced_write(void **state)
{
    struct random random = {1};
    for (uint64_t left = effort("CELLFS_CUTS", CUTS_PER_DISK, 10000);; left -= CUTS_PER_DISK) {
        cut_amid_threads(*state, MIN(left, CUTS_PER_DISK), &random);
        if (left <= CUTS_PER_DISK)
            return;
        tear_down(state);
        set_up(state);
    }
}

static int fail_now_and_then(void *context, enum sim_call call, UNUSED const char *path)
{
    static atomic_uint calls;
    struct scene *scene = context;
    const bool may_fail = call == SIM_CREATE || call == SIM_WRITE || call == SIM_ALLOCATE || call == SIM_READ;
    return may_fail && ++calls % 23 == 0 && scene->failures_left > 0 && scene->failures_left-- > 0 ? -EIO : 0;
}

/* By the store's clock too, or a compaction that failed would never be tried again. */
static void let_time_pass(struct scene *scene)
{
    usleep(1000);
    scene->sim->now += 10;
}

/* If the store's threads give up or get stuck, this hangs. */
static void writing_resumes_after_failures_in_the_background(void **state)
{
    struct scene *scene = *state;
    scene->sim->watch = fail_now_and_then;
    scene->sim->context = scene;
    start_store(scene);
    for (size_t i = 0; i < WRITERS; i++)
        scene->writers[i].tolerated = EIO;
    scene->failures_left = (int)effort("CELLFS_FAILURES", 4, 200);
    start_writers(scene);
    while (scene->failures_left > 0)
        let_time_pass(scene);
    for (struct writer *writer = scene->writers; writer < scene->writers + WRITERS; writer++)
        for (const uint64_t goal = writer->begun + 1000; writer->synced < goal;)
            let_time_pass(scene);
    stop_writers(scene);

    struct sim *sim = sim_copy(scene->sim);
    sim_cut_power(sim, &(struct random){1});
    struct store *store = open_store(sim, true);
    for (struct writer *writer = scene->writers; writer < scene->writers + WRITERS; writer++)
        assert_in_range(last_write(store, writer->table), writer->synced, writer->begun);
    close_store(store, sim);
}

static void a_store_whose_threads_cannot_start_is_not_opened(UNUSED void **state)
{
    size_t refusals = 0;
    for (uint64_t nth = 1, struck = 1; struck; nth++) {
        struct sim *sim = sim_new();
        struct fault fault = {.kind = FAULT_MEMORY, .nth = nth};
        struct store *store = NULL;
        struct error error;
        fault_arm(&fault, sim);
        if (store_open(DATA_PATH, &(struct store_options){.env = &sim->env}, &store, &error) < 0)
            refusals += strstr(error.message, "cannot start a thread") != NULL;
        assert_succeeds(store_close(store, &error), &error);
        fault_disarm(sim);
        assert_int_equal(sim_free(sim), 0);
        struck = fault.struck;
    }
    assert_true(refusals > 0);
}

static void a_write_becomes_durable_unasked(void **state)
{
    struct scene *scene = *state;
    struct writer *writer = &scene->writers[0];
    start_store(scene);
    assert_succeeds(write_next(writer), &writer->call.error);
    struct random random = {1};
    /* A cut may keep a write by luck, but not so often in a row. */
    for (int survivals = 0, naps = 0; survivals < 50;) {
        struct sim *sim = sim_copy(scene->sim);
        sim_cut_power(sim, &random);
        struct store *store = open_store(sim, true);
        survivals = last_write(store, writer->table) == 1 ? survivals + 1 : 0;
        close_store(store, sim);
        if (survivals == 0) {
            assert_true(++naps < PATIENCE_SECONDS * 20);
            usleep(50000);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_write_becomes_durable_unasked, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_cut_amid_threads_keeps_every_synced_write, set_up, tear_down),
        cmocka_unit_test_setup_teardown(writing_resumes_after_failures_in_the_background, set_up, tear_down),
        cmocka_unit_test(a_store_whose_threads_cannot_start_is_not_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
