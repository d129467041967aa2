/* A repair that is cut short, by a power cut or by a failing call, can be run again and has lost nothing
 * more. */
#include "engine/lsm/offline/offline.h"
#include "engine/open/open.h"
#include "tests/crash/fault.h"
#include "tests/support/scratch_store.h"

#define DATA "/data"
#define TABLE "default:t"
#define CUTS_AT_EACH_CALL 8

struct bench {
    struct sim *damaged;
    struct sim *sim;        /* on which the repair runs */
    struct buffer repaired; /* the cells after an undisturbed repair */
    struct buffer store_file;
    struct buffer store_file_name;
    struct random random;
};

/* ---- Files ---- */

static bool read_file(struct sim *sim, const char *path, struct buffer *bytes)
{
    const struct env *env = &sim->env;
    int fd;
    uint64_t size;
    if (env->open(env, path, ENV_READ, &fd) < 0)
        return false;
    assert_int_equal(env->size(env, fd, &size), 0);
    buffer_clear(bytes);
    assert_int_equal(env->read(env, fd, 0, buffer_push(bytes, size), size), 0);
    env->close(env, fd);
    return true;
}

/* Damages the place where a file has "spoil". */
static int spoil_file(void *context, const char *name)
{
    struct bench *bench = context;
    const struct env *env = &bench->damaged->env;
    char path[64];
    struct buffer bytes = {0};
    (void)snprintf(path, sizeof path, DATA "/%s", name);
    assert_true(read_file(bench->damaged, path, &bytes));
    uint8_t *place =
        memmem(buffer_text(&bytes), bytes.len, strstr(name, ".cells") ? "spoil file" : "spoil log!", 10);
    int fd;
    if (place) {
        *place = 0;
        assert_int_equal(env->open(env, path, ENV_UPDATE, &fd), 0);
        assert_int_equal(env->write(env, fd, 0, buffer_slice(&bytes)) + env->sync(env, fd), 0);
        env->close(env, fd);
    }
    if (place && strstr(name, ".cells")) {
        buffer_set(&bench->store_file, buffer_slice(&bytes));
        buffer_set(&bench->store_file_name, slice_of(name));
    }
    buffer_free(&bytes);
    return 0;
}

/* ---- The store ---- */

static struct scratch_store open_store(struct sim *sim)
{
    struct scratch_store scratch = {.call = {ALLOWED}};
    const struct store_options options = {.env = &sim->env, .no_background_threads = true};
    assert_succeeds(store_open(DATA, &options, &scratch.store, &scratch.call.error), &scratch.call.error);
    return scratch;
}

static void close_store(struct scratch_store *scratch)
{
    assert_succeeds(store_close(scratch->store, &scratch->call.error), &scratch->call.error);
    arena_free(&scratch->arena);
}

/* Values that no codec shrinks, so that "spoil" can be found. */
static void put_noise(struct scratch_store *scratch, const char *row, size_t len, const char *start,
                      struct random *random)
{
    uint8_t *value = arena_alloc(&scratch->arena, len);
    for (size_t i = 0; i < len; i++)
        value[i] = i < strlen(start) ? (uint8_t)start[i] : (uint8_t)random_next(random);
    scratch_put(scratch, TABLE, row, "cf:c", slice_at(value, len), 0);
}

static void write_store(struct bench *bench)
{
    struct scratch_store scratch = open_store(bench->damaged);
    scratch_create_table(&scratch, TABLE, "cf", "3");
    put_noise(&scratch, "a", 5000, "", &bench->random);
    put_noise(&scratch, "b", 5000, "spoil file", &bench->random);
    put_noise(&scratch, "c", 10000, "", &bench->random);
    scratch_administer(&scratch, (struct admin){.verb = ADMIN_SNAPSHOT, .table = TABLE, .name = "s"});
    put_noise(&scratch, "d", 20, "", &bench->random);
    put_noise(&scratch, "e", 20, "spoil log!", &bench->random);
    put_noise(&scratch, "f", 20, "", &bench->random);
    close_store(&scratch);
}

static void read_store(struct sim *sim, struct buffer *cells)
{
    struct scratch_store scratch = open_store(sim);
    struct cursor *cursor;
    struct rows batch;
    int rc = store_scan(scratch.store, TABLE, &(struct scan){0}, &cursor, &scratch.call);
    while (rc >= 0 && (rc = cursor_next(cursor, &batch, &scratch.call)) > 0)
        for (const struct row *row = batch.rows; row < batch.rows + batch.count; row++)
            for (size_t i = 0; i < row->count; i++)
                buffer_add(cells, row->cells[i].value);
    assert_succeeds(rc, &scratch.call.error);
    cursor_close(cursor);
    close_store(&scratch);
}

/* ---- What must hold ---- */

static bool has_kept_the_damage(const struct bench *bench, struct sim *sim, const char *shelf)
{
    char path[96];
    struct buffer bytes = {0};
    (void)snprintf(path, sizeof path, DATA "/%s/%.*s", shelf, (int)bench->store_file_name.len,
                   bench->store_file_name.data);
    bool kept =
        read_file(sim, path, &bytes) && slice_equal(buffer_slice(&bytes), buffer_slice(&bench->store_file));
    (void)snprintf(path, sizeof path, DATA "/%s/REPORT", shelf);
    kept = kept && read_file(sim, path, &bytes) && strstr(buffer_text(&bytes), "lost: table t");
    buffer_free(&bytes);
    return kept;
}

/* It frees the disk. */
static void assert_can_be_finished(const struct bench *bench, struct sim *sim, bool was_finished)
{
    struct error err;
    struct verdict verdict;
    assert_succeeds(offline_repair(DATA, &sim->env, NULL, &verdict, &err), &err);
    assert_false(was_finished && verdict.damaged_files > 0);
    struct buffer cells = {0};
    read_store(sim, &cells);
    assert_true(slice_equal(buffer_slice(&cells), buffer_slice(&bench->repaired)));
    assert_true(has_kept_the_damage(bench, sim, "damaged-1") || has_kept_the_damage(bench, sim, "damaged-2"));
    buffer_free(&cells);
    assert_int_equal(sim_free(sim), 0);
}

static void cut_power(struct bench *bench, bool was_finished)
{
    for (int i = 0; i < CUTS_AT_EACH_CALL; i++) {
        struct sim *after = sim_copy(bench->sim);
        sim_cut_power(after, &bench->random);
        assert_can_be_finished(bench, after, was_finished);
    }
}

static int cut_before_change(void *bench, enum sim_call call, const char *path UNUSED)
{
    if (call >= SIM_CREATE)
        cut_power(bench, false);
    return 0;
}

static void a_repair_survives_a_power_cut_at_any_point(void **state)
{
    struct bench *bench = *state;
    struct error err;
    bench->sim = sim_copy(bench->damaged);
    bench->sim->watch = cut_before_change;
    bench->sim->context = bench;
    assert_succeeds(offline_repair(DATA, &bench->sim->env, NULL, &(struct verdict){0}, &err), &err);
    cut_power(bench, true);
    assert_int_equal(sim_free(bench->sim), 0);
}

static void a_repair_survives_the_failure_of_any_call_or_allocation(void **state)
{
    const struct bench *bench = *state;
    for (int variant = 0; variant < 2 * FAULT_KINDS; variant++) {
        bool struck = true;
        for (uint64_t nth = 1; struck; nth++) {
            struct fault fault = {.kind = (enum fault_kind)(variant / 2), .nth = nth, .lasts = variant % 2};
            struct sim *sim = sim_copy(bench->damaged);
            struct error err;
            fault_arm(&fault, sim);
            const int rc = offline_repair(DATA, &sim->env, NULL, &(struct verdict){0}, &err);
            fault_disarm(sim);
            struck = fault.struck != 0;
            assert_true(rc == 0 || (struck && err.message[0] != '\0'));
            assert_can_be_finished(bench, sim, !struck);
        }
    }
}

static int make_bench(void **state)
{
    struct bench *bench = *state = calloc(1, sizeof *bench);
    struct error err;
    bench->damaged = sim_new();
    write_store(bench);
    struct sim *listed = sim_copy(bench->damaged);
    assert_int_equal(listed->env.list_dir(&listed->env, DATA, spoil_file, bench), 0);
    sim_free(listed);

    struct sim *sim = sim_copy(bench->damaged);
    assert_succeeds(offline_repair(DATA, &sim->env, NULL, &(struct verdict){0}, &err), &err);
    read_store(sim, &bench->repaired);
    assert_int_equal(bench->repaired.len, 5000 + 10000 + 20 + 20);
    return (int)sim_free(sim);
}

static int free_bench(void **state)
{
    struct bench *bench = *state;
    sim_free(bench->damaged);
    buffer_free(&bench->repaired);
    buffer_free(&bench->store_file);
    buffer_free(&bench->store_file_name);
    free(bench);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repair_survives_a_power_cut_at_any_point),
        cmocka_unit_test(a_repair_survives_the_failure_of_any_call_or_allocation),
    };
    return cmocka_run_group_tests(tests, make_bench, free_bench);
}
